// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/tracker.h"

static struct fix fix_seen(struct fix fix, enum direction direction)
{
	if (direction == FORWARD)
		return fix;
	return (struct fix){-fix.time, -fix.high, -fix.low, fix.slow, fix.fast};
}

static inline void fix_advance(struct fix *fix, double time)
{
	fix->low += fix->slow * (time - fix->time);
	fix->high += fix->fast * (time - fix->time);
	fix->time = time;
}

/* The mean rate since an earlier fix bounds the present one. A much narrower fix takes over. */
static inline void learn_rate(struct fix *fix, struct fix *anchor, double wander)
{
	const double elapsed = fix->time - anchor->time;

	if (elapsed > 0) {
		const double slow = (fix->low - anchor->high) / elapsed - wander;
		const double fast = (fix->high - anchor->low) / elapsed + wander;

		fix->slow = CLAMP(slow, fix->slow, fix->fast);
		fix->fast = CLAMP(fast, fix->slow, fix->fast);
	}
	if (fix->high - fix->low < (anchor->high - anchor->low) / 2)
		*anchor = *fix;
}

void track_run(struct track *track, struct course *course, enum direction direction)
{
	const struct course_way *way = &course->ways[direction];
	struct fix fix = fix_seen(track->fix, direction), anchor = fix;
	const double wander = track->wander * fix.slow;
	const size_t first = course_seek(course, direction, fix.time);
	const size_t end =
		track->max_steps ? MIN(first + track->max_steps, course->n_gaps) : course->n_gaps;

	track->conflict = false;
	for (size_t i = first; i < end; i++) {
		const struct course_gap *gap = &way->gaps[i];
		struct placing placing;

		fix_advance(&fix, gap->begin);
		if (fix.low > way->guest_end)
			break;
		course->steps++;
		if (!silences_place(&way->silences[gap->lane], fix.low, fix.high,
				    fix.slow * (gap->end - gap->begin), &placing)) {
			track->conflict = true;
			track->conflict_end = direction == FORWARD ? gap->end : -gap->end;
			break;
		}

		const bool bites = placing.earliest > fix.low || placing.latest < fix.high;

		track->bites += bites;
		fix.low = placing.earliest;
		fix.high = placing.latest;
		learn_rate(&fix, &anchor, wander);
		if (bites && track->trail) {
			const struct fix seen = fix_seen(fix, direction);

			g_array_append_val(track->trail, seen);
		}

		/* Another lane's gap may begin before this one ends. */
		fix_advance(&fix, i + 1 < end ? MIN(gap->end, gap[1].begin) : gap->end);
		fix.high =
			CLAMP(placing.limit - fix.slow * (gap->end - fix.time), fix.low, fix.high);
		learn_rate(&fix, &anchor, wander);
	}
	track->fix = fix_seen(fix, direction);
}
