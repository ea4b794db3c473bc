// SPDX-License-Identifier: LGPL-2.1-or-later
#include "load.h"

#include <malloc.h>

#include "base/array.h"
#include "heap.h"
#include "hooks.h"
#include "rows.h"
#include "saved.h"
#include "session/prepare.h"
#include "streams.h"

static bool is_only_buffer(const struct dat_source *source)
{
	ptr_array_for_each(const struct dat_buffer, buffer, source->file->buffers)
		if (buffer != source->buffer && buffer->cpus->len)
			return false;
	return true;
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
	for (struct kshark_dpi_list *plugin = ks->plugins; plugin; plugin = plugin->next)
		if (plugin->status & KSHARK_PLUGIN_LOADED)
			kshark_handle_dpi(ks, plugin, KSHARK_PLUGIN_UPDATE);
	/* The old entries lie in the arenas of threads that may not make the new ones. */
	malloc_trim(0);
}

/* A pass needs all of a machine's events, and an advanced filter needs task names beforehand. */
static bool pass_can_ride_along(struct kshark_data_stream *ks,
				const struct session_options *options)
{
	return is_only_buffer(stream_of(ks)->source) && !kshark_tep_filter_is_set(ks) &&
	       options->from == INT64_MIN && options->to == INT64_MAX;
}

struct reading {
	const struct machine *machine;
	const struct dat_merge *merge;
};

static void report_batch(void *context, G_GNUC_UNUSED size_t n_events,
			 G_GNUC_UNUSED size_t n_slices)
{
	const struct reading *reading = context;

	streams_progress.report(NULL, reading->machine, dat_merge_progress(reading->merge));
}

static size_t rows_load(struct kshark_data_stream *ks, struct session *session,
			struct kshark_entry ***rows)
{
	struct stream *stream = stream_of(ks);
	struct machine *machine = stream->machine;
	const unsigned wants = machine_wants(session, machine, WANT_CENSUS | WANT_ALIGNMENT);

	if (!pass_can_ride_along(ks, &session->options)) {
		machine_read(session, machine, wants, &streams_progress);
		dat_tasks_register(machine->tasks, kshark_get_tep(ks));
	}

	const unsigned left = machine_prepare(session, machine, wants, &streams_progress);
	struct dat_merge *merge = dat_merge_new(stream->source, 1);
	struct pass *pass = pass_begin(session, machine, left, merge);
	struct reading reading = {machine, merge};

	dat_merge_add_observer(merge,
			       &(struct dat_observer){.context = &reading, .begin = report_batch});
	stream->loaded_clock = *stream->source->clock;
	dat_merge_set_range(merge, session->options.from, session->options.to);

	const size_t n_rows = rows_make(ks, merge, machine_formats(machine), rows);

	pass_end(pass);
	g_array_unref(stream->losses);
	stream->losses = g_array_copy((GArray *)dat_merge_losses(merge));
	dat_merge_free(merge);
	machine_read(session, machine, wants, &streams_progress);
	return n_rows;
}

/* The window does not survive a load that brings nothing, as that of an emptied file would. */
static size_t mark_alone(const struct kshark_data_stream *ks, int64_t time,
			 struct kshark_entry ***rows)
{
	*rows = g_renew(struct kshark_entry *, *rows, 1);
	**rows = g_new(struct kshark_entry, 1);
	***rows = (struct kshark_entry){.visible = UINT8_MAX,
					.stream_id = ks->stream_id,
					.event_id = KS_EVENT_OVERFLOW,
					.offset = -1,
					.ts = time};
	return 1;
}

static void load_end(struct session *session, const struct kshark_context *context)
{
	/* The window analyses a session of its own. */
	ptr_array_for_each(struct machine, machine, session->machines)
		g_clear_pointer(&machine->vms, vm_host_free);
	heap_bulk_end();
	/* libkshark now merges the rows of all streams into one more array. */
	if (context->n_streams > 1)
		heap_expect(streams_n_rows() * sizeof(struct kshark_entry *));
	if (window_hooks.all_loaded)
		window_hooks.all_loaded();
}

ssize_t load_entries(struct kshark_data_stream *ks, struct kshark_context *context,
		     struct kshark_entry ***rows)
{
	static bool any_rows; /* from the streams of this load so far */
	struct stream *stream = stream_of(ks);
	const size_t n_before = stream->n_rows;

	if (stream->loaded)
		prepare_reload(ks);
	else
		streams_restore_saved();

	struct session *session = streams_linked_session();

	heap_bulk_begin();
	stream->n_rows = rows_load(ks, session, rows);
	/* The check, riding along, objected only after the first events. */
	while (!clock_map_equal(&stream->loaded_clock, stream->source->clock)) {
		for (size_t i = 0; i < stream->n_rows; i++)
			free((*rows)[i]);
		free(*rows);
		prepare_reload(ks);
		stream->n_rows = rows_load(ks, session, rows);
	}

	const bool is_last = ks->stream_id == streams_last();

	if (is_last && !any_rows && !stream->n_rows && window_hooks.changed)
		stream->n_rows = mark_alone(ks, MAX(session->options.from, 0), rows);
	any_rows = !is_last && (any_rows || stream->n_rows);
	if (!stream->loaded)
		dat_tasks_register(stream->machine->tasks, kshark_get_tep(ks));
	else if (stream->n_rows != n_before && window_hooks.rows_differ)
		window_hooks.rows_differ();
	stream->loaded = true;
	saved_store(ks, &session->options, &stream->machine->manual);
	warn_of_problems(session);
	if (is_last)
		load_end(session, context);
	else
		heap_bulk_pause();
	if (window_hooks.progress)
		window_hooks.progress(NULL, 1);
	if (window_hooks.changed)
		window_hooks.changed();
	return (ssize_t)stream->n_rows;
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
