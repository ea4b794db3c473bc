// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Finds TIME_SHIFT samples that give one CPU's events the times they are to have. As it looks only
 * at those times, it can stand for any chain of ratios, steps, units and corrections.
 */
#pragma once

#include "clock/map.h"

struct polyline_goal {
	const int64_t *stored; /* rising */
	const int64_t *wanted;
	size_t n;
	const struct clock_map *base; /* from what the samples give to the timeline */
	/* Rounding may take a sample every few events. After so many, times may be off by 1. */
	size_t max_exact_samples;
};

/* To be interpolated, by us or by a stock reader. Empty if there are no events. */
struct clock_table polyline_fit(const struct polyline_goal *goal);
