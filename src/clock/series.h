// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What the estimators work on. Times are in the timeline's unit and within CLOCK_TIME_LIMIT.
 * Constants are chosen for nanoseconds, and serve for the ticks of a 1 to 5 GHz counter too.
 */
#pragma once

#include "clock/map.h"

/* The host times of a vCPU thread's exit and of its very next entry: the guest did not run. */
struct clock_gap {
	int64_t exit, entry;
};

/* One thread's gaps, in order and not overlapping. */
struct clock_gaps {
	const struct clock_gap *at;
	size_t n;
};

/* The times of one guest CPU's events, in order, on the guest's clock. */
struct clock_events {
	const int64_t *at;
	size_t n;
};

/* The index of the first gap that ends after `time`. */
size_t clock_gaps_seek(struct clock_gaps gaps, int64_t time);

/* The gaps that reach into (from, to). */
struct clock_gaps clock_gaps_within(struct clock_gaps gaps, int64_t from, int64_t to);

/* The events in (from, to]. */
struct clock_events clock_events_within(struct clock_events events, int64_t from, int64_t to);

/* The estimators count in doubles from an origin. This is the way back: it rounds and saturates. */
int64_t clock_from_origin(__int128 origin, double distance);
