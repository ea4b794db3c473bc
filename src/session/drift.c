// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/drift.h"

#include "base/array.h"
#include "session/clocks.h"

/* More than a screen has columns. */
#define CURVE_POINTS 4096
#define SKEW_POINTS 256

struct clocks {
	struct clock_map shown, measured, raw;
	struct clock_rate rate;
	int vcpu;
};

struct clock_rate drift_rate(const struct machine *guest)
{
	const struct clock_shift *anchor = &guest->alignment.anchor;
	const struct clock_table *table =
		clock_shift_table(anchor->n_tables ? anchor : machine_samples(guest), 0);

	if (!table || (guest->alignment.source == SOURCE_MANUAL && !anchor->n_tables))
		return (struct clock_rate){.ratio = 1};
	return (struct clock_rate){table->samples->ratio, table->samples->fraction_bits};
}

static struct clocks clocks_of(const struct session *session, const struct machine *guest,
			       enum own_clock measured, int vcpu)
{
	return (struct clocks){guest->clock, machine_own_clock(session, guest, measured),
			       machine_own_clock(session, guest, OWN_RAW), drift_rate(guest), vcpu};
}

static struct drift_point point_at(const struct clocks *clocks, int64_t stored)
{
	int64_t at_hosts_rate = stored;

	clock_rate_apply(clocks->rate, &at_hosts_rate, 1);
	return (struct drift_point){
		clock_map_apply(&clocks->shown, clocks->vcpu, stored),
		clock_map_apply(&clocks->measured, clocks->vcpu, stored) -
			clock_map_apply(&clocks->raw, clocks->vcpu, at_hosts_rate),
	};
}

static void add_point(GArray *points, const struct clocks *clocks, int64_t stored)
{
	const struct drift_point point = point_at(clocks, stored);

	g_array_append_val(points, point);
}

GArray *drift_samples(const struct session *session, const struct machine *guest, int vcpu)
{
	const struct clock_shift *shift = machine_samples(guest);
	const struct clocks clocks = clocks_of(session, guest, OWN_RECORDED, vcpu);
	GArray *points = g_array_new(FALSE, FALSE, sizeof(struct drift_point));

	for (size_t i = 0; (size_t)vcpu < shift->n_tables && i < shift->tables[vcpu].n_samples; i++)
		add_point(points, &clocks, shift->tables[vcpu].samples[i].time);
	return points;
}

/* The stored times of the guest's first and last events; false if no offset is applied to any. */
static bool stored_span(const struct machine *guest, int64_t *first, int64_t *last)
{
	if ((!guest->clock.n_shifts && !guest->clock.n_corrections) ||
	    guest->census.first_ts > guest->census.last_ts)
		return false;
	*first = clock_map_invert(&guest->clock, 0, guest->census.first_ts);
	*last = clock_map_invert(&guest->clock, 0, guest->census.last_ts);
	*last = MAX(*first, *last);
	return true;
}

static int64_t fraction_of(int64_t first, int64_t last, int step, int n_steps)
{
	return first + (int64_t)(((__int128)last - first) * step / n_steps);
}

GArray *drift_applied(const struct session *session, const struct machine *guest, int vcpu)
{
	const struct clocks clocks = clocks_of(session, guest, session_own_clock(session), vcpu);
	GArray *points = g_array_new(FALSE, FALSE, sizeof(struct drift_point));
	int64_t first, last;

	if (!stored_span(guest, &first, &last))
		return points;
	if (guest->clock.n_corrections) {
		for (int step = 0; step <= CURVE_POINTS; step++)
			add_point(points, &clocks, fraction_of(first, last, step, CURVE_POINTS));
		return points;
	}

	const struct clock_shift *shift = guest->clock.shifts[0];
	const struct clock_table *table = clock_shift_table(shift, vcpu);

	add_point(points, &clocks, first);
	for (size_t i = 0; i < table->n_samples; i++) {
		const int64_t time = table->samples[i].time;

		if (time <= first || time >= last)
			continue;
		if (!shift->interpolate)
			add_point(points, &clocks, time - 1);
		add_point(points, &clocks, time);
	}
	add_point(points, &clocks, last);
	return points;
}

/* The estimators' offsets are from the nominal clock, and the user's from the raw one. */
static struct drift_span span_from_nominal(const struct clocks *clocks, int64_t guest_time,
					   struct drift_span span)
{
	const struct drift_point nominal =
		point_at(clocks, clock_map_invert(&clocks->measured, clocks->vcpu, guest_time));

	return (struct drift_span){nominal.time, span.offset + nominal.offset,
				   span.low + nominal.offset, span.high + nominal.offset,
				   span.claimed};
}

GArray *drift_band(const struct session *session, const struct machine *guest, size_t index)
{
	const struct clock_band *band = &guest->alignment.fit.bands[index];
	const struct clocks clocks = clocks_of(session, guest, OWN_NOMINAL, (int)index);
	const size_t step = band->n_points / CURVE_POINTS + 1;
	GArray *spans = g_array_new(FALSE, FALSE, sizeof(struct drift_span));

	for (size_t i = 0; i < band->n_points; i++) {
		const struct clock_band_point *point = &band->points[i];
		const int64_t middle = point->low + (point->high - point->low) / 2;

		if (i % step && i + 1 < band->n_points && point->claimed && point[-1].claimed &&
		    point[1].claimed)
			continue;

		const struct drift_span span = span_from_nominal(
			&clocks, point->host_time - middle,
			(struct drift_span){0, middle, point->low, point->high, point->claimed});

		g_array_append_val(spans, span);
	}
	return spans;
}

struct drift_span drift_vsock(const struct session *session, const struct machine *guest,
			      const struct clock_vsock_estimate *estimate)
{
	const struct clocks clocks = clocks_of(session, guest, OWN_NOMINAL, 0);

	return span_from_nominal(
		&clocks, estimate->guest_time,
		(struct drift_span){0, estimate->offset, estimate->low, estimate->high, true});
}

bool drift_overall(const struct session *session, const struct machine *guest, int64_t *offset,
		   int64_t *skew)
{
	struct clocks clocks = clocks_of(session, guest, session_own_clock(session), 0);
	int64_t first, last;

	if (!stored_span(guest, &first, &last))
		return false;
	*offset = point_at(&clocks, fraction_of(first, last, 1, 2)).offset;
	*skew = 0;
	for (int step = 0; step <= SKEW_POINTS; step++) {
		int64_t low = INT64_MAX, high = INT64_MIN;

		for (int vcpu = 0; vcpu < guest->file->n_cpus; vcpu++) {
			const int64_t time =
				clock_map_apply(&clocks.measured, vcpu,
						fraction_of(first, last, step, SKEW_POINTS));

			low = MIN(low, time);
			high = MAX(high, time);
		}
		*skew = MAX(*skew, high - low);
	}
	return true;
}

/* Least squares at even steps. A jump is no drift, so there the estimator's own figure is taken. */
bool drift_slope(const struct session *session, const struct machine *guest, double *ppm)
{
	struct clocks clocks = clocks_of(session, guest, session_own_clock(session), 0);
	double sum_xy = 0, sum_xx = 0;
	int64_t first, last;

	if (guest->clock.n_corrections && guest->alignment.fit.n_steps) {
		*ppm = guest->alignment.fit.drift_ppm;
		return true;
	}
	if (!stored_span(guest, &first, &last))
		return false;
	for (; clocks.vcpu < guest->file->n_cpus; clocks.vcpu++) {
		const struct drift_point middle = point_at(&clocks, fraction_of(first, last, 1, 2));

		for (int step = 0; step <= SKEW_POINTS; step++) {
			const struct drift_point point =
				point_at(&clocks, fraction_of(first, last, step, SKEW_POINTS));
			const double x = (double)(point.time - middle.time);

			sum_xy += x * ((double)((__int128)point.offset - middle.offset));
			sum_xx += x * x;
		}
	}
	*ppm = sum_xx > 0 ? 1e6 * sum_xy / sum_xx : 0;
	return sum_xx > 0;
}
