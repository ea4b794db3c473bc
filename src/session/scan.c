// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/scan.h"

#include "vm/kvm_events.h"

struct scan {
	const struct session_options *options;
	struct machine *machine;
	int entry_id;
};

struct scan *scan_begin(const struct session *session, struct machine *machine)
{
	struct scan *scan = g_new0(struct scan, 1);

	scan->options = &session->options;
	scan->machine = machine;
	scan->entry_id = kvm_entry_id(machine_formats(machine));
	machine->census = (struct census){0};
	machine_tasks(machine);
	return scan;
}

static void census_count(struct census *census, struct dat_batch batch, int entry_id)
{
	for (size_t i = 0; i < batch.n_events; i++) {
		const struct dat_event *event = batch.events[i];

		if (G_UNLIKELY(event->id == DAT_EVENT_LOST)) {
			census->n_gaps++;
			census->n_uncounted_gaps += !event->size;
			census->n_lost += event->size;
			continue;
		}
		if (!census->n_events++)
			census->first_ts = event->ts;
		census->last_ts = event->ts;
		if (!census->kvm_buffer && event->id == entry_id)
			census->kvm_buffer = event->run->source->buffer;
	}
}

void scan_feed(struct scan *scan, struct dat_batch batch)
{
	dat_tasks_observe(scan->machine->tasks, batch.events, batch.n_events);
	census_count(&scan->machine->census,
		     dat_batch_clip(batch, scan->options->from, scan->options->to), scan->entry_id);
}

void scan_end(struct scan *scan)
{
	scan->machine->census.complete = true;
	g_free(scan);
}

void machine_scan(const struct session *session, struct machine *machine, scan_progress progress)
{
	if (machine->census.complete)
		return;

	struct dat_merge *merge = dat_merge_new(machine->sources, machine->file->buffers->len);
	struct scan *scan = scan_begin(session, machine);

	for (struct dat_batch batch; dat_merge_next(merge, &batch);) {
		scan_feed(scan, batch);
		if (progress)
			progress(machine, dat_merge_progress(merge));
	}
	scan_end(scan);
	dat_merge_free(merge);
}
