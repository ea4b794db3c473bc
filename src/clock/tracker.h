// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The tracker carries the interval of possible guest times from gap to gap. It widens the interval
 * by what is unknown of the rate, and cuts off the ends at which the gap would cover an event. Long
 * gaps close a wide interval and short ones sharpen it; the rate is learned on the way.
 */
#pragma once

#include "clock/course.h"

#define PPM 1e-6

/* How far two clocks' mean rates may differ: the most that the kernel lets NTP correct. */
#define MAX_DRIFT (500 * PPM)

/* How far a rate may stray from its mean: just over the kernel's fastest slew. */
#define MAX_WANDER (512 * PPM)

/* At host time `time`, guest time is in [low, high] and its rate in [slow, fast]. */
struct fix {
	double time, low, high, slow, fast;
};

struct track {
	/* Where to start; afterwards, where it stopped. */
	struct fix fix;
	double wander;	  /* relative to the rate */
	size_t max_steps; /* 0: no limit */
	GArray *trail;	  /* unless NULL, gets a struct fix for each bite */

	size_t bites;	     /* gaps that narrowed the interval */
	bool conflict;	     /* it stopped at a gap that fits nowhere, */
	double conflict_end; /* whose far end is here */
};

/* Runs until a conflict, or the end of the gaps or the events. */
void track_run(struct track *track, struct course *course, enum direction direction);

static inline double fix_middle(const struct fix *fix)
{
	return (fix->low + fix->high) / 2;
}

static inline double fix_rate(const struct fix *fix)
{
	return (fix->slow + fix->fast) / 2;
}

/* The middle, carried to another host time. */
static inline double fix_guest_time(const struct fix *fix, double time)
{
	return fix_middle(fix) + fix_rate(fix) * (time - fix->time);
}

/* The next time that a restart after a conflict at `time` can use. */
static inline double just_after(double time)
{
	return nextafter(time + 1, INFINITY);
}
