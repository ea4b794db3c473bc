// SPDX-License-Identifier: LGPL-2.1-or-later
#include "load.h"

#include <malloc.h>

#include "base/array.h"
#include "filter.h"
#include "heap.h"
#include "hooks.h"
#include "saved.h"
#include "session/scan.h"
#include "streams.h"

/* As many events as stay in a core's cache between their parallel and their serial step. */
#define PIECE_EVENTS 2048
#define ALL_VISIBLE 0xff
#define UNKNOWN_COUNT (-1)

struct loader {
	struct kshark_data_stream *ks;
	struct kshark_context *context;
	struct stream *stream;
	struct scan *scan; /* NULL if the machine's scan does not ride along */
	struct tep_event_filter *advanced_filter;
	bool filtered;
	bool *handled;			/* by event id: some plugin wants to see it */
	struct kshark_entry **cpu_last; /* by CPU */
	struct kshark_entry **rows;
	size_t n_rows;
};

static void entries_make(const struct loader *loader, struct dat_batch piece,
			 struct kshark_entry **rows)
{
	static _Thread_local uintptr_t thread_last_page;
	uintptr_t last_page = thread_last_page;

	for (size_t i = 0; i < piece.n_events; i++) {
		const struct dat_event *event = piece.events[i];
		const int64_t n_lost = event->size ? (int64_t)event->size : UNKNOWN_COUNT;
		struct kshark_entry *entry = heap_bulk_alloc(sizeof(*entry), &last_page);

		if (!entry)
			g_error("vmshark: out of memory");
		*entry = (struct kshark_entry){
			.visible = ALL_VISIBLE,
			.stream_id = loader->ks->stream_id,
			.event_id = entry_event_id(event),
			.cpu = (int16_t)event->run->cpu,
			.pid = event->pid,
			.offset = event->id == DAT_EVENT_LOST ? n_lost : dat_event_locator(event),
			.ts = event->ts,
		};
		rows[i] = entry;
	}
	thread_last_page = last_page;
}

/* Gives an entry to KernelShark's time offset, plugins and filters. */
static void entry_process(const struct loader *loader, const struct dat_event *event,
			  struct kshark_entry *entry)
{
	struct tep_record record = dat_event_record(event);
	const bool is_mark = event->id == DAT_EVENT_LOST;
	/* Plugins and filters read fields without looking at the record's size. */
	const bool readable = !is_mark && dat_formats_fits(loader->stream->machine->formats, event);

	if (is_mark) {
		record.size = 0;
		record.missed_events = entry->offset;
	}
	if (readable || is_mark)
		kshark_postprocess_entry(loader->ks, &record, entry);
	else
		kshark_calib_entry(loader->ks, entry);
	if (is_mark || !loader->filtered)
		return;
	kshark_apply_filters(loader->context, loader->ks, entry);
	if (loader->advanced_filter &&
	    (!readable || tep_filter_match(loader->advanced_filter, &record) != FILTER_MATCH))
		unset_event_filter_flag(loader->context, entry);
}

/* Everything that must see the entries in order, or that has no lock. */
static void entries_finish(const struct loader *loader, struct dat_batch piece,
			   struct kshark_entry *const *rows)
{
	struct kshark_data_stream *ks = loader->ks;
	const bool offset = ks->calib && ks->calib_array &&
			    (ks->calib != kshark_offset_calib || ks->calib_array[0]);
	const bool process_all = offset || loader->filtered;

	dat_formats_lock();
	for (size_t i = 0; i < piece.n_events; i++) {
		struct kshark_entry *entry = rows[i], *previous = loader->cpu_last[entry->cpu];

		loader->cpu_last[entry->cpu] = entry;
		if (process_all || loader->handled[(uint16_t)entry->event_id])
			entry_process(loader, piece.events[i], entry);
		if (previous)
			previous->next = entry;
		if (!previous || previous->pid != entry->pid)
			kshark_hash_id_add(ks->tasks, entry->pid);
	}
	dat_formats_unlock();
}

static void batch_load(struct loader *loader, struct dat_batch batch)
{
	struct kshark_entry **rows = loader->rows + loader->n_rows;

#pragma omp parallel for ordered schedule(dynamic) if (batch.n_events > PIECE_EVENTS)
	for (size_t start = 0; start < batch.n_events; start += PIECE_EVENTS) {
		const struct dat_batch piece = {batch.events + start,
						MIN(PIECE_EVENTS, batch.n_events - start)};

		entries_make(loader, piece, rows + start);
#pragma omp ordered
		{
			if (loader->scan)
				scan_feed(loader->scan, piece);
			entries_finish(loader, piece, rows + start);
		}
	}
	loader->n_rows += batch.n_events;
}

/* Room for the rows grows by remapping pages, so it is never copied, nor resident unused. */
static void rows_reserve(struct loader *loader, size_t *capacity, size_t more, double progress)
{
	const size_t needed = loader->n_rows + more;

	if (needed <= *capacity)
		return;
	*capacity = (size_t)(2 * (double)needed / MAX(progress, 1e-3));
	loader->rows = g_renew(struct kshark_entry *, loader->rows, *capacity);
	heap_advise(loader->rows, *capacity * sizeof(struct kshark_entry *));
}

static void buffer_load(struct loader *loader, const struct session_options *options)
{
	struct dat_merge *merge = dat_merge_new(loader->stream->source, 1);
	size_t capacity = 0;

	heap_bulk_begin();
	for (struct dat_batch batch; dat_merge_next(merge, &batch);) {
		batch = dat_batch_clip(batch, options->from, options->to);
		rows_reserve(loader, &capacity, batch.n_events, dat_merge_progress(merge));
		if (batch.n_events)
			batch_load(loader, batch);
	}
	heap_bulk_end();
	dat_merge_free(merge);
	loader->rows = g_renew(struct kshark_entry *, loader->rows, MAX(loader->n_rows, 1));
}

/* The scan needs all of a machine's events, and a filter needs its result beforehand. */
static bool scan_can_ride_along(const struct loader *loader, const struct session_options *options)
{
	ptr_array_for_each(const struct dat_buffer, buffer, loader->stream->machine->file->buffers)
		if (buffer != loader->stream->source->buffer && buffer->cpus->len)
			return false;
	return !loader->advanced_filter && options->from == INT64_MIN && options->to == INT64_MAX;
}

static void warn_of_problems(const struct session *session)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);

	session_add_warnings(session, warnings);
	ptr_array_for_each(const char, warning, warnings)
		streams_complain(warning);
}

static void prepare_reload(struct kshark_data_stream *ks)
{
	/* Plugins keep pointers to the old entries, and KernelShark does not always tell them. */
	kshark_handle_all_dpis(ks, KSHARK_PLUGIN_UPDATE);
	/* The old entries lie in the arenas of threads that may not make the new ones. */
	malloc_trim(0);
}

ssize_t load_entries(struct kshark_data_stream *ks, struct kshark_context *context,
		     struct kshark_entry ***rows)
{
	struct stream *stream = stream_of(ks);
	struct machine *machine = stream->machine;

	if (stream->loaded)
		prepare_reload(ks);
	else
		saved_options_restore(ks, &streams_session()->options);

	const struct session *session = streams_linked_session();
	g_autofree bool *handled = g_new0(bool, UINT16_MAX + 1);
	g_autofree struct kshark_entry **cpu_last = g_new0(struct kshark_entry *, ks->n_cpus);
	struct loader loader = {
		.ks = ks,
		.context = context,
		.stream = stream,
		.advanced_filter = advanced_filter_copy(ks),
		.filtered = kshark_tep_filter_is_set(ks) ||
			    kshark_filter_is_set(context, ks->stream_id),
		.handled = handled,
		.cpu_last = cpu_last,
	};

	for (struct kshark_event_proc_handler *handler = ks->event_handlers; handler;
	     handler = handler->next)
		handled[(uint16_t)handler->id] = true;
	if (!machine->census.complete && scan_can_ride_along(&loader, &session->options))
		loader.scan = scan_begin(session, machine);
	else
		machine_scan(session, machine, NULL);
	if (loader.advanced_filter)
		dat_tasks_register(machine->tasks, kshark_get_tep(ks));

	buffer_load(&loader, &session->options);

	if (loader.scan)
		scan_end(loader.scan);
	if (loader.advanced_filter)
		tep_filter_free(loader.advanced_filter);
	else if (!stream->loaded)
		dat_tasks_register(machine->tasks, kshark_get_tep(ks));
	for (int cpu = 0; cpu < ks->n_cpus; cpu++)
		if (!cpu_last[cpu])
			kshark_hash_id_add(ks->idle_cpus, cpu);
	ks->filter_is_applied |= loader.filtered;
	stream->loaded = true;
	stream->loaded_clock = *stream->source->clock;
	saved_options_store(ks, &session->options);
	warn_of_problems(session);
	if (window_hooks.changed)
		window_hooks.changed();
	*rows = loader.rows;
	return (ssize_t)loader.n_rows;
}

ssize_t load_matrix(struct kshark_data_stream *ks, struct kshark_context *context,
		    int16_t **event_ids, int16_t **cpus, int32_t **pids, int64_t **offsets,
		    int64_t **times)
{
	g_autofree struct kshark_entry **rows = NULL;
	const ssize_t n = load_entries(ks, context, &rows);
	const bool allocated = kshark_data_matrix_alloc(n, event_ids, cpus, pids, offsets, times);

	for (ssize_t i = 0; i < n; i++) {
		if (allocated && event_ids)
			(*event_ids)[i] = rows[i]->event_id;
		if (allocated && cpus)
			(*cpus)[i] = rows[i]->cpu;
		if (allocated && pids)
			(*pids)[i] = rows[i]->pid;
		if (allocated && offsets)
			(*offsets)[i] = rows[i]->offset;
		if (allocated && times)
			(*times)[i] = rows[i]->ts;
		free(rows[i]);
	}
	return allocated ? n : -ENOMEM;
}
