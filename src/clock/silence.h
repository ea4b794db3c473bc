// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A silence is the time between two events of a guest CPU; before the first and after the last it
 * is endless. Under the right clock, every gap of its vCPU lies inside a silence.
 */
#pragma once

#include <glib.h>
#include <math.h>

#include "clock/series.h"

/* Between two gaps a guest seldom logs this many events. A power of two. */
#define LOOK_AHEAD 32

/* Going backward is going forward through negated times. */
enum direction {
	FORWARD,
	BACKWARD,
	N_DIRECTIONS,
};

/* Silence `i` follows event `i`, from -1 on. Times count from `origin`. */
struct silences {
	const int64_t *first;
	ptrdiff_t n_events, step;
	int64_t origin;
	ptrdiff_t cursor; /* where the last search ended, and the next begins */
};

/* Where a gap can lie. */
struct placing {
	double earliest, latest; /* its start */
	double limit;		 /* its end */
};

/* There must be events. */
static inline struct silences silences_of(struct clock_events events, int64_t origin,
					  enum direction direction)
{
	return (struct silences){
		.first = direction == FORWARD ? events.at : events.at + events.n - 1,
		.n_events = (ptrdiff_t)events.n,
		.step = direction == FORWARD ? 1 : -1,
		.origin = origin,
	};
}

static inline double silence_start(const struct silences *silences, ptrdiff_t index)
{
	if (G_UNLIKELY((size_t)index >= (size_t)silences->n_events))
		return index < 0 ? -INFINITY : INFINITY;
	return (double)((silences->first[index * silences->step] - silences->origin) *
			silences->step);
}

/* The silence that holds the finite `time`, by galloping from silence `near`. */
static inline ptrdiff_t silence_at(const struct silences *silences, ptrdiff_t near, double time)
{
	ptrdiff_t low = near, high = near + 1;

	for (ptrdiff_t leap = 1; silence_start(silences, low) > time; leap *= 2) {
		high = low;
		low -= leap;
	}
	for (ptrdiff_t leap = 1; silence_start(silences, high) <= time; leap *= 2) {
		low = high;
		high += leap;
	}
	while (high - low > 1) {
		const ptrdiff_t middle = low + (high - low) / 2;
		const bool is_passed = silence_start(silences, middle) <= time;

		low = is_passed ? middle : low;
		high = is_passed ? high : middle;
	}
	return low;
}

/* As above from the cursor, which it moves. Mispredicts no branch if the silence is just ahead. */
static inline ptrdiff_t silences_seek(struct silences *silences, double time)
{
	const ptrdiff_t near = silences->cursor;

	if (silences->step > 0 && near >= 0 && near + LOOK_AHEAD < silences->n_events &&
	    silence_start(silences, near) <= time &&
	    time < silence_start(silences, near + LOOK_AHEAD)) {
		const int64_t whole = (int64_t)time;
		const int64_t stored = silences->origin + whole - ((double)whole > time);
		const int64_t *event = silences->first + near;
		ptrdiff_t passed = 0;

		for (ptrdiff_t leap = LOOK_AHEAD / 2; leap; leap /= 2)
			passed += leap & -(ptrdiff_t)(event[passed + leap] <= stored);
		return silences->cursor = near + passed;
	}
	return silences->cursor = silence_at(silences, near, time);
}

/* Places a gap of `length` that starts in [low, high]. False if no silence holds it. */
static inline bool silences_place(struct silences *silences, double low, double high, double length,
				  struct placing *placing)
{
	/* No silence that ends before this is of use. Half a unit less keeps one that just fits. */
	const double covered = MIN(high, low + length - 0.5);
	ptrdiff_t first = silences_seek(silences, MAX(low, covered));

	low = MAX(low, silence_start(silences, first));
	while (low <= high && low + length > silence_start(silences, first + 1))
		low = silence_start(silences, ++first);
	silences->cursor = first;
	if (low > high)
		return false;

	ptrdiff_t last = silence_at(silences, first, high);

	while (last > first &&
	       silence_start(silences, last) + length > silence_start(silences, last + 1))
		last--;
	placing->earliest = low;
	placing->limit = silence_start(silences, last + 1);
	placing->latest = CLAMP(placing->limit - length, low, high);
	return true;
}
