// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/step.h"

#include "base/array.h"

/* Rounding must not make the map fall across a step. */
#define STEP_MARGIN 2

/* An event near the step, and whether it is out of place under the clock of each side. */
struct witness {
	int64_t time;
	bool refutes_before, refutes_after;
};

int64_t step_side_offset(const struct step_side *side, int64_t guest_time)
{
	return clock_from_origin(side->offset,
				 side->slope * (double)(guest_time - side->guest_time));
}

static int64_t side_host_time(const struct step_side *side, int64_t guest_time)
{
	return clock_saturate((__int128)guest_time + step_side_offset(side, guest_time));
}

static bool is_in_gap(struct clock_gaps gaps, int64_t time)
{
	return clock_gaps_within(gaps, time, time).n;
}

static int compare_witnesses(const void *left, const void *right)
{
	return COMPARE(((const struct witness *)left)->time, ((const struct witness *)right)->time);
}

static GArray *list_witnesses(const struct course *course, const struct step_side *before,
			      const struct step_side *after)
{
	GArray *witnesses = g_array_new(FALSE, FALSE, sizeof(struct witness));
	const int64_t from = side_host_time(before, before->guest_time);
	const int64_t to = side_host_time(after, after->guest_time);

	for (const struct lane *lane = course->lanes; lane < course->lanes + course->n_lanes;
	     lane++) {
		const struct clock_events events =
			clock_events_within(lane->events, before->guest_time, after->guest_time);

		for (size_t i = 0; i < events.n; i++) {
			const int64_t old = side_host_time(before, events.at[i]);
			const int64_t new = side_host_time(after, events.at[i]);
			const struct witness witness = {events.at[i],
							old > to || is_in_gap(lane->gaps, old),
							new < from || is_in_gap(lane->gaps, new)};

			g_array_append_val(witnesses, witness);
		}
	}
	g_array_sort(witnesses, compare_witnesses);
	return witnesses;
}

/* A clock that jumped ahead skipped some guest times; one that stood still skipped none. */
static struct step step_after(const struct step_side *before, const struct step_side *after,
			      int64_t last)
{
	const int64_t skipped = step_side_offset(before, last) - step_side_offset(after, last);

	return (struct step){last,
			     clock_from_origin(last, fmax(0, (double)skipped / (1 + after->slope)) +
							     STEP_MARGIN)};
}

struct step step_locate(const struct course *course, const struct step_side *before,
			const struct step_side *after)
{
	g_autoptr(GArray) array = list_witnesses(course, before, after);
	const struct witness *witnesses = (const struct witness *)array->data;
	struct step best = step_after(before, after, before->guest_time);
	/* Events out of place or among the skipped times, less those if all were after the step. */
	ptrdiff_t cost = 0, least_cost = PTRDIFF_MAX;
	int64_t longest_silence = 0;

	for (size_t n_before = 0, n_passed = 0; n_before <= array->len; n_before++) {
		const int64_t last = n_before ? witnesses[n_before - 1].time : before->guest_time;
		const int64_t next =
			n_before < array->len ? witnesses[n_before].time : after->guest_time;
		const struct step step = step_after(before, after, last);

		for (; n_passed < array->len && witnesses[n_passed].time < step.first; n_passed++)
			cost += 1 - witnesses[n_passed].refutes_after;
		if (n_before)
			cost += witnesses[n_before - 1].refutes_before - 1;
		/* Among equals, the guest was most likely stopped where it was silent longest. */
		if (step.first <= after->guest_time &&
		    (cost < least_cost || (cost == least_cost && next - last > longest_silence))) {
			best = step;
			least_cost = cost;
			longest_silence = next - last;
		}
	}
	return best;
}
