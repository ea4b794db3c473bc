// SPDX-License-Identifier: LGPL-2.1-or-later
/* The gaps and silences of some vCPUs, laid out for the tracker to run over in either direction. */
#pragma once

#include "clock/silence.h"

/* A host thread, and the guest CPU that it is taken to run. Neither is empty. */
struct lane {
	struct clock_gaps gaps;
	struct clock_events events;
};

/* The times from which host and guest times count, so that doubles hold them exactly. */
struct origin {
	int64_t host, guest;
};

struct course_gap {
	double begin, end;
	size_t lane;
};

struct course_way {
	struct course_gap *gaps;    /* by `begin` */
	struct silences *silences;  /* by lane */
	double host_end, guest_end; /* the last gap's end, thinned out or not, and the last event */
};

/* For one thread at a time. */
struct course {
	const struct lane *lanes;
	size_t n_lanes, n_gaps;
	struct origin origin; /* the first lane's first gap and event */
	struct course_way ways[N_DIRECTIONS];
	size_t steps; /* that the tracker has taken on it */
};

/*
 * The lanes, of which there must be one, outlive the course. With `thin`, a busy lane gives only
 * the longest of every few gaps, as those rule out most.
 */
void course_init(struct course *course, const struct lane *lanes, size_t n_lanes, bool thin);
void course_clear(struct course *course);

/* The index of the first gap that begins at or after `time`, which is as `direction` sees it. */
size_t course_seek(const struct course *course, enum direction direction, double time);
