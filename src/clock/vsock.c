// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/vsock.h"

#include "base/array.h"
#include "clock/causal.h"
#include "clock/knots.h"
#include "clock/probes.h"
#include "clock/select.h"
#include "clock/tracker.h"

/* One probe in this many is kept: the shortest round trips were delayed least on either way. */
#define KEPT_SHARE 20
/* With fewer, not even one would be kept. */
#define MIN_PROBES KEPT_SHARE
/* A window then keeps ten probes, enough for a median. */
#define WINDOW_PROBES 200
/* More would only crowd a plot. */
#define MAX_WINDOWS 256

/* Exchanges count from the first probe's guest time and its floor. */
struct base {
	int64_t time;
	__int128 offset;
};

static int compare_probes(const void *left, const void *right)
{
	return COMPARE(((const struct probe *)left)->in.received,
		       ((const struct probe *)right)->in.received);
}

static struct limit limit_of(struct base base, int64_t host_time, int64_t guest_time)
{
	return (struct limit){(double)(guest_time - base.time),
			      (double)(host_time - guest_time - base.offset)};
}

static double middle_time(struct exchanges exchanges)
{
	return round((exchanges.at[0].floor.time + exchanges.at[exchanges.n - 1].ceiling.time) / 2);
}

static struct allowed probe_range(const struct exchange *probe, double time, double slope)
{
	return causal_range((struct exchanges){probe, 1}, time, slope);
}

/* The median, at `time`, of the offsets that the fastest probes give. */
static double fastest_offset(struct exchanges probes, double time, double slope)
{
	g_autofree double *values = g_new(double, probes.n);
	size_t n_kept = 0;

	for (size_t i = 0; i < probes.n; i++) {
		const struct allowed range = probe_range(&probes.at[i], time, slope);

		values[i] = range.high - range.low;
	}

	const double longest = clock_select(values, probes.n, (probes.n - 1) / KEPT_SHARE);

	for (size_t i = 0; i < probes.n; i++) {
		const struct allowed range = probe_range(&probes.at[i], time, slope);

		if (range.high - range.low <= longest)
			values[n_kept++] = (range.low + range.high) / 2;
	}
	return clock_median(values, n_kept);
}

static struct clock_vsock_estimate estimate(struct base base, struct exchanges probes, double slope)
{
	const double time = middle_time(probes);
	const double fastest = fastest_offset(probes, time, slope);
	const struct allowed range = causal_range(probes, time, slope);
	const double offset = CLAMP(fastest, range.low, range.high);
	const struct allowed found = causal_bounds(probes, time);
	/* The search for the widest bounds is not exact, and over hours it can end inside `range`.
	 */
	const struct allowed bounds = {fmin(found.low, fmin(range.low, range.high)),
				       fmax(found.high, fmax(range.low, range.high))};

	return (struct clock_vsock_estimate){
		.guest_time = clock_from_origin(base.time, time),
		.offset = clock_from_origin(base.offset, offset),
		.low = clock_from_origin(base.offset, floor(bounds.low)),
		.high = clock_from_origin(base.offset, ceil(bounds.high)),
		.n_probes = probes.n,
	};
}

static bool slope_fits(struct exchanges probes, double slope)
{
	const struct allowed range = causal_range(probes, 0, slope);

	return range.low <= range.high;
}

static void fit_probes(struct base base, struct exchanges probes, struct clock_vsock_fit *fit)
{
	/* A slope fitted to a few seconds of probes is mostly noise: use one only if forced to. */
	const double slope = slope_fits(probes, 0) ? 0 : causal_slope(probes);

	if (!slope_fits(probes, slope)) {
		fit->status = CLOCK_VSOCK_INCONSISTENT;
		return;
	}
	fit->overall = estimate(base, probes, slope);
	fit->drift_ppm = slope / PPM;
	fit->n_windows = CLAMP(probes.n / WINDOW_PROBES, 1, MAX_WINDOWS);
	fit->windows = g_new(struct clock_vsock_estimate, fit->n_windows);
	for (size_t i = 0; i < fit->n_windows; i++) {
		const size_t first = probes.n * i / fit->n_windows;
		const size_t end = probes.n * (i + 1) / fit->n_windows;

		fit->windows[i] =
			estimate(base, (struct exchanges){probes.at + first, end - first}, slope);
	}

	const double ends[] = {0, probes.at[probes.n - 1].ceiling.time};
	GArray *knots = knots_new();

	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
		knots_add(knots, clock_from_origin(base.time, ends[i]),
			  clock_from_origin(fit->overall.offset,
					    slope * (ends[i] - middle_time(probes))));
	fit->shift = knots_new_shift(1);
	fit->shift.tables[0] = knots_to_table(knots);
}

void clock_vsock_measure(const struct clock_connection *connections, size_t n_connections,
			 struct clock_vsock_fit *fit)
{
	g_autoptr(GArray) array = g_array_new(FALSE, FALSE, sizeof(struct probe));
	bool all_paired = true;

	*fit = (struct clock_vsock_fit){.status = CLOCK_VSOCK_OK};
	for (size_t i = 0; i < n_connections; i++)
		all_paired &= probes_collect(&connections[i], array);
	if (array->len < MIN_PROBES) {
		fit->status = all_paired ? CLOCK_VSOCK_NO_PROBES : CLOCK_VSOCK_UNPAIRED;
		return;
	}
	if (n_connections > 1)
		g_array_sort(array, compare_probes);

	const struct probe *probes = (const struct probe *)array->data;
	const struct base base = {probes->in.received, probes->in.sent - probes->in.received};
	g_autofree struct exchange *exchanges = g_new(struct exchange, array->len);

	for (guint i = 0; i < array->len; i++)
		exchanges[i] = (struct exchange){
			.floor = limit_of(base, probes[i].in.sent, probes[i].in.received),
			.ceiling = limit_of(base, probes[i].out.received, probes[i].out.sent),
		};
	fit_probes(base, (struct exchanges){exchanges, array->len}, fit);
}

void clock_vsock_fit_clear(struct clock_vsock_fit *fit)
{
	g_free(fit->windows);
	clock_shift_clear(&fit->shift);
	*fit = (struct clock_vsock_fit){0};
}
