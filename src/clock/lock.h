// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds, near a prior, the stretches between the steps of a guest's clock. */
#pragma once

#include "clock/refine.h"
#include "clock/stretch.h"

/* A stretch, and the host times between which no step can lie. */
struct span {
	struct stretch stretch;
	double from, to;
};

struct demands {
	double reach; /* how far off the prior may be */
	unsigned evidence;
	size_t patience; /* the failed attempts after which to give up, if none has succeeded */
};

/*
 * Fills `spans`, an array of struct span, in order. Each sample of `prior` is only a place to look,
 * so a wrong sample costs nothing but a failed attempt.
 */
enum clock_fit_status lock_on(struct course *course, const struct clock_table *prior,
			      struct demands demands, GArray *spans);

/* An empty array that clears its spans. */
GArray *spans_new(void);
