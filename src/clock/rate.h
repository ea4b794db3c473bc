// SPDX-License-Identifier: LGPL-2.1-or-later
/* A guest that counts in another unit than its host, seen in the host's. */
#pragma once

#include "clock/align.h"

/* The fastest counters tick this often in a nanosecond. */
#define MAX_UNIT_RATIO 6.0

struct scaled_sides {
	struct clock_sides sides;
	struct clock_rate rate;
	struct clock_events *copies; /* NULL if the unit is the same */
};

/* A rate that drift can explain counts as the same unit. */
void scaled_sides_init(struct scaled_sides *scaled, const struct clock_sides *sides, double rate);
void scaled_sides_clear(struct scaled_sides *scaled);

int64_t scaled_time(const struct scaled_sides *scaled, int64_t guest_time);
