// SPDX-License-Identifier: LGPL-2.1-or-later
/* Fits a clock to pairs of times of which the guest's came just after the host's. */
#pragma once

#include <glib.h>

#include "clock/map.h"

/* Arrays of these are by guest time, and not empty. */
struct pair {
	int64_t host, guest;
	uint32_t thread, cpu;
};

/* Host time for each unit of guest time: the median between pairs that are far apart. */
double floors_slope(const GArray *array);

/* Drops the pairs that lie far from the line of that slope through their middle. */
void floors_keep_on_line(GArray *array, double slope);

/* A clock just above the pairs, whose two times must be in the same unit. */
struct clock_table floors_clock(const GArray *array);
