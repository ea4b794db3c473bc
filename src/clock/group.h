// SPDX-License-Identifier: LGPL-2.1-or-later
/* Fits one clock to a group of vCPUs. */
#pragma once

#include "clock/lock.h"

/* How far off a prior may be, and how far one that is close already. */
#define PRIOR_REACH 10e6
#define CLOSE_REACH 100e3

struct group_fit {
	enum clock_fit_status status;
	struct clock_table table;
	struct clock_band band;
	double drift;
	size_t n_steps;
	size_t n_covered;     /* gaps in the stretches where a clock was found */
	size_t n_unexplained; /* gaps that cover an event, or lie where no clock was found */
};

void group_fit(struct group_fit *fit, const struct lane *lanes, size_t n_lanes,
	       const struct clock_table *prior, const struct demands *demands);
void group_fit_clear(struct group_fit *fit);
