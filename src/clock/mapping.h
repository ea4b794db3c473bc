// SPDX-License-Identifier: LGPL-2.1-or-later
/* Tells which host thread ran which guest CPU. */
#pragma once

#include "clock/align.h"

/* The only test of a pair: one clock near `prior` fits all through their overlap. */
bool mapping_pair_fits(const struct clock_sides *sides, size_t cpu, size_t thread,
		       const struct clock_table *prior, struct clock_table *fitted);

/* An accepted alignment that maps nothing yet. It takes over `prior`. */
void mapping_start(struct clock_alignment *alignment, size_t n_cpus, struct clock_rate rate,
		   struct clock_table prior);

/* Maps each CPU that is left to a free thread, if the two fit each other and no other. */
void mapping_finish(struct clock_alignment *alignment, const struct clock_sides *sides);
