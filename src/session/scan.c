// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/scan.h"

#include <pthread.h>

#include "vm/kvm_events.h"

struct scan {
	const struct session_options *options;
	struct machine *machine;
	int entry_id;
	pthread_mutex_t lock;
};

static void census_count_marks(struct census *census, struct dat_span span)
{
	for (const struct dat_event *event = span.begin; event < span.end; event++)
		if (event->id == DAT_EVENT_LOST) {
			census->n_events--;
			census->n_gaps++;
			census->n_uncounted_gaps += !event->size;
			census->n_lost += event->size;
		}
}

static void census_add(struct scan *scan, const struct dat_run *run)
{
	struct census *census = &scan->machine->census;
	struct dat_span span =
		dat_span_clip((struct dat_span){run->events, run->events + run->n_events},
			      scan->options->from, scan->options->to);

	census->n_events += span.end - span.begin;
	if (run->n_marks)
		census_count_marks(census, span);
	while (span.begin < span.end && span.begin->id == DAT_EVENT_LOST)
		span.begin++;
	if (span.begin == span.end)
		return;
	census->first_ts = MIN(census->first_ts, span.begin->ts);
	census->last_ts = MAX(census->last_ts, span.end[-1].ts);
	for (; !census->kvm_buffer && scan->entry_id >= 0 && span.begin < span.end; span.begin++)
		if (span.begin->id == scan->entry_id)
			census->kvm_buffer = run->source->buffer;
}

static void scan_inspect(void *context, const struct dat_run *run)
{
	struct scan *scan = context;

	dat_tasks_observe(scan->machine->tasks, run);
	pthread_mutex_lock(&scan->lock);
	census_add(scan, run);
	pthread_mutex_unlock(&scan->lock);
}

struct scan *scan_begin(const struct session *session, struct machine *machine,
			struct dat_merge *merge)
{
	struct scan *scan = g_new0(struct scan, 1);

	scan->options = &session->options;
	scan->machine = machine;
	scan->entry_id = kvm_entry_id(machine_formats(machine));
	pthread_mutex_init(&scan->lock, NULL);
	machine->census = (struct census){.first_ts = INT64_MAX, .last_ts = INT64_MIN};
	machine_tasks(machine);
	dat_merge_set_inspector(merge, scan_inspect, scan);
	return scan;
}

void scan_end(struct scan *scan)
{
	scan->machine->census.complete = true;
	pthread_mutex_destroy(&scan->lock);
	g_free(scan);
}

void machine_scan(const struct session *session, struct machine *machine, scan_progress progress)
{
	if (machine->census.complete)
		return;

	struct dat_merge *merge = dat_merge_new(machine->sources, machine->file->buffers->len);
	struct scan *scan = scan_begin(session, machine, merge);

	while (dat_merge_next_unsorted(merge))
		if (progress)
			progress(machine, dat_merge_progress(merge));
	scan_end(scan);
	dat_merge_free(merge);
}
