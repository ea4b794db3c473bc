// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/stored_times.h"

#include <stdlib.h>

#include "base/array.h"

static void run_store(void *by_cpu, const struct dat_run *run)
{
	struct stored_times *stored = (struct stored_times *)by_cpu + run->cpu;

	if (!run->n_events)
		return;
	if (stored->times.capacity < stored->times.n + run->n_events)
		vector_reserve(&stored->times, 2 * (stored->times.n + run->n_events));

	int64_t *next = stored->times.at + stored->times.n;

	for (const struct dat_event *event = run->events, *end = event + run->n_events; event < end;
	     event++) {
		*next = event->ts;
		next += event->id != DAT_EVENT_LOST;
	}
	stored->times.n = next - stored->times.at;
}

bool stored_times_read(struct stored_times *by_cpu, const struct machine *machine,
		       const struct dat_observer *rider, const struct progress *progress)
{
	g_autoptr(GArray) sources = machine_sources_on(machine, &clock_map_identity);
	struct dat_merge *merge = dat_merge_new((struct dat_source *)sources->data, sources->len);
	bool cancelled = false;

	dat_merge_add_observer(merge,
			       &(struct dat_observer){.context = by_cpu, .follow = run_store});
	if (rider)
		dat_merge_add_observer(merge, rider);
	while (!cancelled && dat_merge_next_unsorted(merge))
		cancelled = progress && !progress->report(progress->context, machine,
							  dat_merge_progress(merge));
	dat_merge_free(merge);
	for (int cpu = 0; cpu < machine->file->n_cpus && sources->len > 1; cpu++)
		if (by_cpu[cpu].times.n)
			qsort(by_cpu[cpu].times.at, by_cpu[cpu].times.n, sizeof(int64_t),
			      compare_int64);
	return !cancelled;
}
