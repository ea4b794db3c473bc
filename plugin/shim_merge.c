// SPDX-License-Identifier: LGPL-2.1-or-later
#include "shim_merge.h"

#include <stdlib.h>

#define PREFETCH_DISTANCE 16

/* The rows that a set has left. A heap keeps the earliest first. */
struct head {
	int64_t ts;
	size_t set;
	struct kshark_entry **next, **end;
};

static bool is_before(const struct head *a, const struct head *b)
{
	return a->ts < b->ts || (a->ts == b->ts && a->set < b->set);
}

static void sink(struct head **heap, size_t n, size_t at)
{
	struct head *head = heap[at];

	for (size_t child; (child = 2 * at + 1) < n; at = child) {
		child += child + 1 < n && is_before(heap[child + 1], heap[child]);
		if (is_before(head, heap[child]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = head;
}

struct kshark_entry **streams_merge(const struct kshark_entry_data_set *sets, size_t n_sets)
{
	struct head heads[n_sets], *heap[n_sets];
	size_t n = 0, n_rows = 0;

	for (size_t i = 0; i < n_sets; i++) {
		struct kshark_entry **rows = sets[i].data;

		if (sets[i].n_rows <= 0)
			continue;
		heads[i] = (struct head){rows[0]->ts, i, rows, rows + sets[i].n_rows};
		heap[n++] = &heads[i];
		n_rows += sets[i].n_rows;
	}
	for (size_t at = n / 2; at--;)
		sink(heap, n, at);

	struct kshark_entry **merged = malloc((n_rows + 1) * sizeof(void *));

	for (struct kshark_entry **out = merged; merged && n; sink(heap, n, 0)) {
		struct head *first = heap[0];

		*out++ = *first->next++;
		if (first->end - first->next > PREFETCH_DISTANCE)
			__builtin_prefetch(&first->next[PREFETCH_DISTANCE]->ts);
		if (first->next < first->end)
			first->ts = (*first->next)->ts;
		else
			heap[0] = heap[--n];
	}
	return merged;
}
