// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Looks for every clock under which a thread ran a guest CPU. A trial puts one long gap into one
 * silence that holds it, and tracks from there; a wrong one dies within a few gaps.
 */
#pragma once

#include <stdatomic.h>

#include "clock/course.h"

/* A clock that fits a stretch of the lane with full evidence. */
struct candidate {
	int64_t host_time, guest_time; /* one point on it, */
	double width;		       /* give or take this much host time */
	double rate;
	unsigned evidence;
};

struct trials {
	struct lane lane; /* neither side is empty */
	bool units_differ;
	atomic_llong *budget; /* of tracker steps; the search stops once it is negative */

	GArray *candidates;	/* struct candidate */
	unsigned weak_evidence; /* the most that any other clock had */
	bool has_weak_fit;	/* one of those met no conflict at all */
};

/* Free `candidates` afterwards. */
void trials_run(struct trials *trials);
