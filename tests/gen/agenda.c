// SPDX-License-Identifier: LGPL-2.1-or-later
/* A binary heap. */
#include "agenda.h"

void agenda_push(GPtrArray *agenda, struct timer *timer)
{
	guint at = agenda->len;

	g_ptr_array_add(agenda, timer);

	struct timer **heap = (struct timer **)agenda->pdata;

	for (; at > 0 && heap[(at - 1) / 2]->due > timer->due; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = timer;
}

struct timer *agenda_pop(GPtrArray *agenda)
{
	struct timer *first = g_ptr_array_steal_index_fast(agenda, 0);
	struct timer **heap = (struct timer **)agenda->pdata;

	for (guint at = 0, child = 1; child < agenda->len; at = child, child = 2 * at + 1) {
		struct timer *sinking = heap[at];

		if (child + 1 < agenda->len && heap[child + 1]->due < heap[child]->due)
			child++;
		if (sinking->due <= heap[child]->due)
			break;
		heap[at] = heap[child];
		heap[child] = sinking;
	}
	return first;
}
