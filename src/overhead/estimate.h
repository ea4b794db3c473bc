// SPDX-License-Identifier: LGPL-2.1-or-later
/* How much of a measured time was tracing: recorded events, each at the cost of its kind. */
#pragma once

#include "base/units.h"
#include "overhead/tally.h"

struct estimate {
	struct event_counts counts;
	uint64_t n_events;
	int64_t ns, low_ns, high_ns;
	bool known;    /* false also if no event has a cost */
	bool complete; /* or else events are lost or have no cost, and the times are too low */
	int64_t whole; /* in ns: what it is a share of; 0 if there is no such time */
};

struct estimate estimate_of(const struct calibration *calibration, struct event_counts counts,
			    int64_t whole, bool in_ticks);

/* As "12.3%" or "4.56 ms", after "> " unless it is complete; "-" if it is not known. */
struct figure estimate_share(const struct estimate *estimate);
struct figure estimate_duration(const struct estimate *estimate);

/* Adds a sentence for each reason to doubt the estimates from the calibration at `path`. */
void estimate_add_warnings(const struct calibration *calibration, const char *path,
			   const struct session *session, const struct tally *tally,
			   GPtrArray *warnings);
