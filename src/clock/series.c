// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/series.h"

#include <math.h>

/* How many of `n` rising times, `stride` bytes apart, are at or before `time`. */
static size_t count_until(const int64_t *times, size_t n, size_t stride, int64_t time)
{
	size_t passed = 0;

	while (n) {
		const size_t half = n / 2;
		const bool is_passed =
			*(const int64_t *)((const char *)times + (passed + half) * stride) <= time;

		passed += is_passed ? n - half : 0;
		n = half;
	}
	return passed;
}

size_t clock_gaps_seek(struct clock_gaps gaps, int64_t time)
{
	return gaps.n ? count_until(&gaps.at->entry, gaps.n, sizeof(*gaps.at), time) : 0;
}

struct clock_gaps clock_gaps_within(struct clock_gaps gaps, int64_t from, int64_t to)
{
	if (!gaps.n)
		return gaps;

	const size_t first = clock_gaps_seek(gaps, from);
	const size_t end = count_until(&gaps.at->exit, gaps.n, sizeof(*gaps.at), to - 1);

	return (struct clock_gaps){gaps.at + first, end > first ? end - first : 0};
}

struct clock_events clock_events_within(struct clock_events events, int64_t from, int64_t to)
{
	if (!events.n)
		return events;

	const size_t first = count_until(events.at, events.n, sizeof(*events.at), from);
	const size_t end = count_until(events.at, events.n, sizeof(*events.at), to);

	return (struct clock_events){events.at + first, end > first ? end - first : 0};
}

int64_t clock_from_origin(__int128 origin, double distance)
{
	const double limit = 4.0 * (double)CLOCK_TIME_LIMIT;

	return clock_saturate(origin + (__int128)round(fmax(-limit, fmin(distance, limit))));
}
