// SPDX-License-Identifier: LGPL-2.1-or-later
/* What trace-cmd's reader, and so a stock KernelShark, makes of a file's clock options. */
#pragma once

#include "clock/map.h"

/* It takes the multiplier for signed, and multiplies in two halves. */
#define STOCK_MAX_MULT INT32_MAX
#define STOCK_MAX_SHIFT 32

/* Whether it can interpolate an offset that changes by `rise`, at that distance from a sample. */
static inline bool stock_can_interpolate(__int128 distance, __int128 rise)
{
	return distance * rise <= CLOCK_TIME_LIMIT && distance * rise >= -CLOCK_TIME_LIMIT;
}

/*
 * Maps rising stored times of the top buffer in place; `map` has one shift and no corrections.
 * False if it would make nonsense of any.
 */
bool stock_apply_all(const struct clock_map *map, int cpu, int64_t *times, size_t n);

/* Whether, from a CPU's first sample to its last, it differs from us only in rounding to a tick. */
bool stock_agrees_between_samples(const struct clock_shift *shift, int cpu);
