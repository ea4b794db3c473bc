// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the guest events that a clock puts where their vCPU was not running. */
#pragma once

#include "clock/series.h"

/*
 * How many of `n` times lie strictly inside a gap. They are on the host's clock, in order, and
 * `stride` bytes apart. The indexes of the first `max_offenders` go to `offenders`, which may be
 * NULL if that is 0. Safe from any thread.
 */
size_t clock_count_outside(struct clock_gaps gaps, const int64_t *times, size_t n, size_t stride,
			   size_t *offenders, size_t max_offenders);
