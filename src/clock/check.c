// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/check.h"

#include <glib.h>

/*
 * Each step of a merge without branches waits for the loads of the step before it. This many
 * merges, each over a part of the times, run interleaved to fill that wait.
 */
#define N_MERGES 4

/* Below this many steps, a round of interleaved merges is not worth setting up. */
#define MIN_ROUND 4

struct merge {
	const struct clock_gap *gap;
	const char *time;
};

static inline int64_t merge_time(const struct merge *merge)
{
	return *(const int64_t *)merge->time;
}

/* Passes one gap or one time. True if that was a time inside a gap. */
static inline bool merge_step(struct merge *merge, size_t stride)
{
	const int64_t time = merge_time(merge);
	const size_t gap_is_over = merge->gap->entry <= time;
	const size_t gap_has_begun = merge->gap->exit < time;

	merge->gap += gap_is_over;
	merge->time += stride & (gap_is_over - 1);
	return gap_has_begun > gap_is_over;
}

static struct merge merge_start(struct clock_gaps gaps, const char *time)
{
	return (struct merge){gaps.at + clock_gaps_seek(gaps, *(const int64_t *)time), time};
}

static size_t count_all(struct clock_gaps gaps, const char *times, size_t n, size_t stride)
{
	const struct clock_gap *gaps_end = gaps.at + gaps.n;
	struct merge merges[N_MERGES];
	const char *ends[N_MERGES];
	size_t count = 0;

	for (size_t i = 0; i < N_MERGES; i++) {
		merges[i] = merge_start(gaps, times + n * i / N_MERGES * stride);
		ends[i] = times + n * (i + 1) / N_MERGES * stride;
	}
	for (;;) {
		size_t bytes = SIZE_MAX, steps = SIZE_MAX;

		for (size_t i = 0; i < N_MERGES; i++) {
			bytes = MIN(bytes, (size_t)(ends[i] - merges[i].time));
			steps = MIN(steps, (size_t)(gaps_end - merges[i].gap));
		}
		steps = MIN(steps, bytes / stride);
		if (steps < MIN_ROUND)
			break;
		while (steps--)
			for (size_t i = 0; i < N_MERGES; i++)
				count += merge_step(&merges[i], stride);
	}
	for (size_t i = 0; i < N_MERGES; i++)
		while (merges[i].time < ends[i] && merges[i].gap < gaps_end)
			count += merge_step(&merges[i], stride);
	return count;
}

size_t clock_count_outside(struct clock_gaps gaps, const int64_t *times, size_t n, size_t stride,
			   size_t *offenders, size_t max_offenders)
{
	const char *first = (const char *)times;

	if (!n || !gaps.n)
		return 0;

	const char *end = first + n * stride;

	gaps = clock_gaps_within(gaps, *times, *(const int64_t *)(end - stride));
	if (!gaps.n)
		return 0;

	const size_t count = count_all(gaps, first, n, stride);
	const size_t wanted = MIN(count, max_offenders);
	struct merge merge = merge_start(gaps, first);

	for (size_t found = 0; found < wanted && merge.time < end && merge.gap < gaps.at + gaps.n;)
		if (merge_step(&merge, stride))
			offenders[found++] = (size_t)(merge.time - first) / stride - 1;
	return count;
}
