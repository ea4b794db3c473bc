// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/group.h"

#include "base/array.h"
#include "clock/curve.h"
#include "clock/knots.h"
#include "clock/step.h"

/*
 * Halts close a wide interval, and a few of them are enough. A guest
 * that never halts has only short gaps: it takes all of them, and a prior that is close already.
 */
static const struct {
	double reach;
	bool thin;
} attempts[] = {{PRIOR_REACH, true}, {CLOSE_REACH, false}};

/* A step may take this many gaps of each vCPU to show. They count as one unexplained gap. */
#define STEP_GAPS 128

/* The table and the band, as they grow from span to span. */
struct assembly {
	const struct course *course;
	GArray *knots, *band;
	struct step_side end; /* of the last span */
	double end_width, drift_sum, length_sum;
	size_t n_steps;
};

static int64_t true_offset(const struct course *course, double offset)
{
	return clock_from_origin((__int128)course->origin.host - course->origin.guest, offset);
}

static struct step_side side_at(const struct corridor *corridor, const struct curve *curve,
				size_t edge)
{
	const double offset = curve->offsets[edge];

	return (struct step_side){
		.guest_time = clock_from_origin(corridor->course->origin.guest,
						corridor_edge(corridor, edge) - offset),
		.offset = true_offset(corridor->course, offset),
		.slope = curve->drift / (1 - curve->drift),
	};
}

static void add_knot(struct assembly *assembly, const struct step_side *side, int64_t guest_time)
{
	knots_add(assembly->knots, guest_time, step_side_offset(side, guest_time));
}

static void add_point(struct assembly *assembly, struct clock_band_point point)
{
	GArray *band = assembly->band;

	if (!band->len ||
	    point.host_time > g_array_index(band, struct clock_band_point, band->len - 1).host_time)
		g_array_append_val(band, point);
}

/* Carries a side on to a guest time that no gap vouches for. */
static void add_unclaimed(struct assembly *assembly, const struct step_side *side,
			  int64_t guest_time)
{
	const int64_t offset = step_side_offset(side, guest_time);

	add_knot(assembly, side, guest_time);
	add_point(assembly, (struct clock_band_point){clock_saturate((__int128)guest_time + offset),
						      offset, offset, false});
}

/* The band at an edge, or `beyond` it by that much host time. */
static void add_band(struct assembly *assembly, const struct corridor *corridor,
		     const struct curve *curve, size_t edge, double beyond)
{
	const struct course *course = corridor->course;
	const double low = corridor->band.low[edge], high = corridor->band.high[edge];
	const double moved = corridor->slope * beyond, widened = corridor->spread * fabs(beyond);
	const double estimate = curve->offsets[edge] + curve->drift * beyond;
	const bool claimed = low <= high;

	add_point(assembly,
		  (struct clock_band_point){
			  clock_from_origin(course->origin.host,
					    corridor_edge(corridor, edge) + beyond),
			  true_offset(course, claimed ? floor(low + moved - widened) : estimate),
			  true_offset(course, claimed ? ceil(high + moved + widened) : estimate),
			  claimed,
		  });
}

/* Goes on to the guest's first or last event, as a table's own slope would include the steps. */
static void add_end(struct assembly *assembly, const struct span *span,
		    const struct corridor *corridor, const struct curve *curve,
		    enum direction direction)
{
	const struct course *course = corridor->course;
	const size_t edge = direction == FORWARD ? corridor->n_cells : 0;
	const double sign = direction == FORWARD ? 1 : -1;
	const struct step_side side = side_at(corridor, curve, edge);
	const int64_t end =
		clock_from_origin(course->origin.guest, sign * course->ways[direction].guest_end);
	const double beyond = (double)(end - side.guest_time) * (1 + side.slope);

	if (sign * beyond <= 0)
		return;
	if (isfinite(span->stretch.conflict[direction])) {
		add_unclaimed(assembly, &side, end);
		return;
	}
	add_knot(assembly, &side, end);
	add_band(assembly, corridor, curve, edge, beyond);
}

static void add_step(struct assembly *assembly, const struct step_side *after, double width)
{
	const struct step_side *before = &assembly->end;
	const struct step step = step_locate(assembly->course, before, after);
	const int64_t jump =
		step_side_offset(after, step.last) - step_side_offset(before, step.last);

	add_unclaimed(assembly, before, step.last);
	add_unclaimed(assembly, after, step.first);
	/* A single gap that is wrong also ends a span, but the clock then goes on as before. */
	assembly->n_steps += fabs((double)jump) > fmin(width, assembly->end_width) / 2;
}

static double band_width(const struct corridor *corridor, size_t edge)
{
	return corridor->band.high[edge] - corridor->band.low[edge];
}

/* Returns how many gaps the span's curve does not fit. */
static size_t add_span(struct assembly *assembly, const struct span *span, bool is_first,
		       bool is_last)
{
	struct corridor corridor;
	struct curve curve;

	corridor_init(&corridor, assembly->course, span);
	curve_fit(&curve, &corridor);

	const struct step_side start = side_at(&corridor, &curve, 0);

	if (is_first)
		add_end(assembly, span, &corridor, &curve, BACKWARD);
	else
		add_step(assembly, &start, band_width(&corridor, 0));
	array_for_each(size_t, edge, curve.knots) {
		assembly->end = side_at(&corridor, &curve, *edge);
		add_knot(assembly, &assembly->end, assembly->end.guest_time);
	}
	for (size_t edge = 0; edge <= corridor.n_cells; edge++)
		add_band(assembly, &corridor, &curve, edge, 0);
	if (is_last)
		add_end(assembly, span, &corridor, &curve, FORWARD);
	assembly->end_width = band_width(&corridor, corridor.n_cells);
	assembly->drift_sum += curve.drift * (span->to - span->from);
	assembly->length_sum += span->to - span->from;
	curve_clear(&curve);
	corridor_clear(&corridor);
	return curve.n_misfits;
}

static size_t count_gaps(const struct course *course, double from, double to)
{
	size_t count = 0;

	for (size_t i = 0; from < to && i < course->n_lanes; i++)
		count += clock_gaps_within(course->lanes[i].gaps,
					   clock_from_origin(course->origin.host, from),
					   clock_from_origin(course->origin.host, to))
				 .n;
	return count;
}

/* The gaps between the spans, and those between the outer ones and the guest's ends. */
static size_t count_uncovered(const struct course *course, const GArray *spans)
{
	const struct span *first = &g_array_index(spans, struct span, 0);
	const struct span *last = first + spans->len - 1;
	const struct fix *start = stretch_first(&first->stretch),
			 *end = stretch_last(&last->stretch);
	size_t count = 0;

	if (isfinite(first->stretch.conflict[BACKWARD]))
		count += count_gaps(course,
				    start->time - start->low - course->ways[BACKWARD].guest_end,
				    first->from);
	for (const struct span *span = first; span < last; span++) {
		const size_t n_gaps = count_gaps(course, span->to, span[1].from);

		count += n_gaps > STEP_GAPS * course->n_lanes ? n_gaps : 1;
	}
	if (isfinite(last->stretch.conflict[FORWARD]))
		count += count_gaps(course, last->to,
				    end->time - end->high + course->ways[FORWARD].guest_end);
	return count;
}

static void assemble(struct group_fit *fit, const struct course *course, const GArray *spans)
{
	struct assembly assembly = {
		.course = course,
		.knots = knots_new(),
		.band = g_array_new(FALSE, FALSE, sizeof(struct clock_band_point)),
	};

	fit->n_unexplained = count_uncovered(course, spans);
	for (guint i = 0; i < spans->len; i++) {
		const struct span *span = &g_array_index(spans, struct span, i);

		fit->n_covered += count_gaps(course, span->from, span->to);
		fit->n_unexplained += add_span(&assembly, span, !i, i + 1 == spans->len);
	}
	fit->table = knots_to_table(assembly.knots);
	fit->band.n_points = assembly.band->len;
	fit->band.points = (struct clock_band_point *)g_array_free(assembly.band, FALSE);
	fit->drift = assembly.drift_sum / assembly.length_sum;
	fit->n_steps = assembly.n_steps;
	if (fit->n_unexplained > fit->n_covered) {
		group_fit_clear(fit);
		fit->status = CLOCK_FIT_CONFLICT;
	}
}

void group_fit(struct group_fit *fit, const struct lane *lanes, size_t n_lanes,
	       const struct clock_table *prior, const struct demands *demands)
{
	*fit = (struct group_fit){.status = CLOCK_FIT_WEAK};
	for (size_t i = 0; i < G_N_ELEMENTS(attempts) && fit->status == CLOCK_FIT_WEAK; i++) {
		g_autoptr(GArray) spans = spans_new();
		struct demands now = *demands;
		struct course course;

		now.reach = fmin(now.reach, attempts[i].reach);
		course_init(&course, lanes, n_lanes, attempts[i].thin);
		fit->status = lock_on(&course, prior, now, spans);
		if (fit->status == CLOCK_FIT_VERIFIED)
			assemble(fit, &course, spans);
		course_clear(&course);
	}
}

void group_fit_clear(struct group_fit *fit)
{
	g_free(fit->table.samples);
	g_free(fit->band.points);
	*fit = (struct group_fit){0};
}
