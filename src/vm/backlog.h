// SPDX-License-Identifier: LGPL-2.1-or-later
/* The events of one thread's bursts that have not been taken in yet. */
#pragma once
#include "base/vector.h"
#include "dat/sort.h"

/* There is more than one burst only if the thread changed CPUs with no switch recorded. */
struct backlog {
	VECTOR(struct dat_span) bursts;
};

/* The order of a merge: by time, source and CPU. `b` stands for a whole time if it has no run. */
static inline bool event_precedes(const struct dat_event *a, const struct dat_event *b)
{
	if (G_LIKELY(a->ts != b->ts) || !b->run)
		return a->ts <= b->ts;
	return a->run->source != b->run->source ? a->run->source < b->run->source
						: a->run->cpu <= b->run->cpu;
}

/* Takes the next events that precede `limit` and follow each other; none if there are no more. */
static inline struct dat_span backlog_take(struct backlog *backlog, const struct dat_event *limit)
{
	struct dat_span *first = backlog->bursts.at;

	for (size_t i = 1; i < backlog->bursts.n; i++) {
		struct dat_span *other = &backlog->bursts.at[i];
		const bool is_earlier = !event_precedes(first->begin, other->begin);
		const struct dat_event *later = is_earlier ? first->begin : other->begin;

		first = is_earlier ? other : first;
		limit = event_precedes(later, limit) ? later : limit;
	}

	struct dat_span taken = *first;

	if (G_LIKELY(event_precedes(taken.end - 1, limit))) {
		backlog->bursts.n--;
		memmove(first, first + 1,
			(backlog->bursts.at + backlog->bursts.n - first) * sizeof(*first));
		return taken;
	}
	while (event_precedes(first->begin, limit))
		first->begin++;
	taken.end = first->begin;
	return taken;
}
