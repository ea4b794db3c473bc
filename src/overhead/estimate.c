// SPDX-License-Identifier: LGPL-2.1-or-later
#include "overhead/estimate.h"

#include <inttypes.h>
#include <math.h>

static const struct cost *cost_of(const struct calibration *calibration, enum probe_kind kind)
{
	return kind < N_MEASURED_KINDS && calibration->costs[kind].status == COST_MEASURED
		       ? &calibration->costs[kind]
		       : NULL;
}

static int64_t whole_ns(double ns)
{
	return llround(MIN(ns, 0x1p62));
}

struct estimate estimate_of(const struct calibration *calibration, struct event_counts counts,
			    int64_t whole, bool in_ticks)
{
	struct estimate estimate = {.counts = counts, .whole = in_ticks ? 0 : whole};
	double ns = 0, low_ns = 0, high_ns = 0;
	uint64_t n_priced = 0;

	for (enum probe_kind kind = 0; kind < N_KINDS; kind++) {
		const struct cost *cost = cost_of(calibration, kind);

		estimate.n_events += counts.n[kind];
		if (!cost)
			continue;
		n_priced += counts.n[kind];
		ns += (double)counts.n[kind] * cost->ns;
		low_ns += (double)counts.n[kind] * cost->low_ns;
		high_ns += (double)counts.n[kind] * cost->high_ns;
	}
	estimate.ns = whole_ns(ns);
	estimate.low_ns = whole_ns(low_ns);
	estimate.high_ns = whole_ns(high_ns);
	estimate.complete = counts.known && !counts.some_lost && n_priced == estimate.n_events;
	estimate.known = estimate.complete || n_priced;
	return estimate;
}

static struct figure qualified(const struct estimate *estimate, bool known, struct figure value)
{
	struct figure figure = {"-"};

	/* "More than less than 0.1%" says nothing. */
	if (known && !estimate->complete && *value.text == '<')
		value = share_figure(0, 1);
	if (known)
		g_snprintf(figure.text, sizeof(figure.text), "%s%s", estimate->complete ? "" : "> ",
			   value.text);
	return figure;
}

struct figure estimate_share(const struct estimate *estimate)
{
	return qualified(estimate, estimate->known && estimate->whole,
			 share_figure(estimate->ns, estimate->whole));
}

struct figure estimate_duration(const struct estimate *estimate)
{
	return qualified(estimate, estimate->known, duration_figure(estimate->ns, false));
}

/* trace-cmd stores "SYSTEM NODE RELEASE MACHINE". */
static bool is_of_other_kernel(const struct calibration *calibration, const char *uname)
{
	g_auto(GStrv) words = g_strsplit(uname ? uname : "", " ", 0);

	return *words && *calibration->kernel &&
	       !g_strv_contains((const char *const *)words, calibration->kernel);
}

void estimate_add_warnings(const struct calibration *calibration, const char *path,
			   const struct session *session, const struct tally *tally,
			   GPtrArray *warnings)
{
	const struct dat_file *host = session->reference->file;
	const struct event_counts total = tally_total(tally);

	if (is_of_other_kernel(calibration, host->uname))
		g_ptr_array_add(warnings, g_strdup_printf("%s: it was measured on Linux %s, but %s "
							  "was recorded on %s",
							  path, calibration->kernel, host->path,
							  host->uname));
	if (session->reference->in_ticks)
		g_ptr_array_add(warnings,
				g_strdup_printf("%s: its times are in ticks, so the share "
						"of tracing needs --tsc-khz",
						host->path));
	for (enum probe_kind kind = 0; kind < N_KINDS; kind++)
		if (total.n[kind] && !cost_of(calibration, kind))
			g_ptr_array_add(warnings,
					g_strdup_printf("%s: it has no cost for events of the kind "
							"\"%s\", of which the vCPUs wrote %" PRIu64,
							path, probe_kind_name(kind),
							total.n[kind]));
}
