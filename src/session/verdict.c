// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/verdict.h"

#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "session/drift.h"

static enum clock_source applied_source(const struct session *session, const struct machine *guest)
{
	if (session->options.clock == CLOCK_MODE_RAW || guest->sync == SYNC_WRONG_PEER)
		return SOURCE_NONE;
	if (guest->clock.n_corrections && guest->alignment.correction.n_tables)
		return guest->alignment.source;
	return machine_has_samples(guest) ? SOURCE_RECORDED : SOURCE_NONE;
}

static void take_figures(const struct session *session, const struct machine *guest,
			 struct verdict *verdict)
{
	const struct alignment *alignment = &guest->alignment;
	const bool vsock = alignment->vsock.status == CLOCK_VSOCK_OK;
	const struct clock_rate rate = drift_rate(guest);

	verdict->scale = ldexp((double)rate.ratio, -(int)rate.fraction_bits);
	if (vsock) {
		const struct drift_span overall =
			drift_vsock(session, guest, &alignment->vsock.overall);

		verdict->has_vsock = true;
		verdict->vsock_offset = overall.offset;
		verdict->vsock_low = overall.low;
		verdict->vsock_high = overall.high;
	}
	if (verdict->source == SOURCE_NONE)
		return;
	verdict->has_offset = drift_overall(session, guest, &verdict->offset, &verdict->skew);
	verdict->has_skew = verdict->has_offset && guest->file->n_cpus > 1;
	verdict->has_drift = drift_slope(session, guest, &verdict->drift_ppm);
	if (alignment->fit.status == CLOCK_FIT_VERIFIED && !verdict->applied.outside) {
		verdict->has_uncertainty = true;
		verdict->uncertainty = alignment->fit.uncertainty;
	} else if (verdict->source == SOURCE_VSOCK) {
		verdict->has_drift &= alignment->vsock.drift_ppm != 0;
		verdict->has_uncertainty = true;
		verdict->uncertainty = MAX(verdict->vsock_offset - verdict->vsock_low,
					   verdict->vsock_high - verdict->vsock_offset);
	}
}

static const char *why_unchecked(const struct machine *guest)
{
	if (!guest->host)
		return "its host is not loaded";
	if (!guest->host->kvm_buffer)
		return "the host has no KVM events";
	for (int vcpu = 0; vcpu < machine_n_vcpus(guest); vcpu++)
		if (machine_vcpu_thread(guest, vcpu))
			return "no guest event lies where the host shows its vCPU";
	return "no host thread is known to have run its vCPUs";
}

static const char *why_not_refined(const struct session *session, const struct machine *guest)
{
	if (session->options.clock != CLOCK_MODE_REFINED)
		return guest->alignment.source == SOURCE_REFINED ? "; the refined clock mends that"
								 : "";
	if (guest->alignment.source != SOURCE_RECORDED)
		return "";
	return guest->alignment.fit.status == CLOCK_FIT_WEAK
		       ? "; it was kept, as the events are too few or too regular to correct it"
		       : "; it was kept, as no clock near it fits them";
}

static void word(const struct session *session, const struct machine *guest,
		 const struct verdict *verdict, GString *text)
{
	static const char *const subjects[] = {
		[SOURCE_RECORDED] = "The recorded clock",
		[SOURCE_REFINED] = "The refined clock",
		[SOURCE_VSOCK] = "The clock from vsock packets",
		[SOURCE_EVENTS] = "The clock found from the events",
		[SOURCE_MANUAL] = "The offset given by hand",
	};
	const struct check *check = &verdict->applied;

	g_string_append(text, subjects[verdict->source]);
	if (!check->checked)
		g_string_append_printf(text, " could not be checked: %s", why_unchecked(guest));
	else if (check->outside)
		g_string_append_printf(text,
				       " puts %" PRIu64 " of %" PRIu64
				       " events where their vCPU was not running%s",
				       check->outside, check->checked,
				       why_not_refined(session, guest));
	else
		g_string_append_printf(text, " agrees with all %" PRIu64 " events checked",
				       check->checked);
	if (check->checked && !check->outside && guest->census.n_all_events > check->checked)
		g_string_append_printf(text, " (of %" PRIu64 ")", guest->census.n_all_events);
	if (verdict->has_uncertainty)
		g_string_append_printf(text, "%s to within %s",
				       verdict->source != SOURCE_VSOCK
					       ? ","
					       : "; where the probes are, it is right",
				       duration_figure(verdict->uncertainty, guest->in_ticks).text);
	if (verdict->source == SOURCE_REFINED)
		g_string_append_printf(text, "; the recorded one misplaced %" PRIu64,
				       verdict->recorded.outside);
	if (verdict->source != SOURCE_RECORDED && guest->alignment.fit.n_steps)
		g_string_append_printf(text, "; the guest's clock jumps %zu time%s",
				       guest->alignment.fit.n_steps,
				       guest->alignment.fit.n_steps == 1 ? "" : "s");
	g_string_append_c(text, '.');
}

struct verdict verdict_of(const struct session *session, const struct machine *guest)
{
	struct verdict verdict = {
		.source = applied_source(session, guest),
		.recorded = alignment_check(&guest->alignment, true),
		.applied = alignment_check(&guest->alignment, false),
	};
	GString *text = g_string_new(NULL);

	take_figures(session, guest, &verdict);
	if (verdict.source != SOURCE_NONE)
		word(session, guest, &verdict, text);
	else if (session->options.clock == CLOCK_MODE_RAW)
		g_string_append(text, "On its own clock, as asked.");
	else
		g_string_append_printf(text, "Not aligned: %s%s%s.", machine_sync_name(guest->sync),
				       guest->alignment.refusal ? ", and " : "",
				       guest->alignment.refusal ? guest->alignment.refusal : "");
	verdict.sentence = g_string_free(text, FALSE);
	verdict.in_doubt = verdict.source == SOURCE_NONE || verdict.applied.outside ||
			   !verdict.applied.checked;
	return verdict;
}

void verdict_clear(struct verdict *verdict)
{
	g_clear_pointer(&verdict->sentence, g_free);
}
