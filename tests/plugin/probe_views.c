// SPDX-License-Identifier: LGPL-2.1-or-later
#include <stdlib.h>

#include "probe.h"

static void add_int(json_object *array, int64_t value)
{
	json_object_array_add(array, json_object_new_int64(value));
}

/* Frees the text. */
static void add_text(json_object *array, char *text)
{
	json_object_array_add(array, text ? json_object_new_string(text) : NULL);
	free(text);
}

static json_object *add_array(json_object *array)
{
	json_object *inner = json_object_new_array();

	json_object_array_add(array, inner);
	return inner;
}

static void add_ids(json_object *array, struct kshark_hash_id *hash)
{
	int *ids = kshark_hash_ids(hash);

	for (size_t i = 0; i < hash->count; i++)
		add_int(array, ids[i]);
	free(ids);
}

/* By stream id: [file, buffer name, CPUs, [pids], [idle CPUs]] */
json_object *view_streams(const struct probe *probe)
{
	json_object *streams = json_object_new_array();

	for (int sd = 0; sd < probe->context->n_streams; sd++) {
		struct kshark_data_stream *stream = probe->context->stream[sd];
		json_object *row = add_array(streams);

		add_text(row, strdup(stream->file));
		add_text(row, strdup(kshark_tep_is_top_stream(stream) ? "" : stream->name));
		add_int(row, stream->n_cpus);
		add_ids(add_array(row), stream->tasks);
		add_ids(add_array(row), stream->idle_cpus);
	}
	return streams;
}

static json_object *describe_rows(const struct probe *probe,
				  void (*describe)(json_object *, const struct kshark_entry *))
{
	json_object *rows = json_object_new_array();

	for (ssize_t i = 0; i < probe->n_rows; i++)
		describe(add_array(rows), probe->rows[i]);
	return rows;
}

static void describe_entry(json_object *row, const struct kshark_entry *entry)
{
	add_int(row, entry->stream_id);
	add_int(row, entry->cpu);
	add_int(row, entry->ts);
	add_int(row, kshark_get_pid(entry));
	add_text(row, kshark_get_event_name(entry));
	add_int(row, entry->pid);
	add_int(row, entry->visible);
}

/* [stream, CPU, time, recorded pid, event, pid as plugins left it, visibility mask] */
json_object *view_rows(const struct probe *probe)
{
	return describe_rows(probe, describe_entry);
}

static void describe_texts(json_object *row, const struct kshark_entry *entry)
{
	add_text(row, kshark_get_task(entry));
	add_text(row, kshark_get_info(entry));
	add_text(row, kshark_get_aux_info(entry));
}

/* [task, info, latency] */
json_object *view_texts(const struct probe *probe)
{
	return describe_rows(probe, describe_texts);
}

static void describe_fields(json_object *row, const struct kshark_entry *entry)
{
	char **names = NULL;
	const int n = entry->event_id < 0 ? 0 : kshark_get_all_event_field_names(entry, &names);

	for (int i = 0; i < n; i++) {
		int64_t value;

		if (kshark_get_event_field_type(entry, names[i]) == KS_INTEGER_FIELD &&
		    !kshark_read_event_field_int(entry, names[i], &value)) {
			json_object *pair = add_array(row);

			add_text(pair, strdup(names[i]));
			add_int(pair, value);
		}
		free(names[i]);
	}
	free(names);
}

/* [[name, value] of each integer field] */
json_object *view_fields(const struct probe *probe)
{
	return describe_rows(probe, describe_fields);
}

static void describe_link(json_object *row, const struct kshark_entry *entry)
{
	add_int(row, (intptr_t)entry);
	add_int(row, (intptr_t)entry->next);
}

/* [the entry's address, that of its next] */
json_object *view_links(const struct probe *probe)
{
	return describe_rows(probe, describe_link);
}

/* From kshark_load_matrix, stream by stream: [stream, CPU, time, pid, event] */
json_object *view_matrix(const struct probe *probe)
{
	json_object *rows = json_object_new_array();

	for (int sd = 0; sd < probe->context->n_streams; sd++) {
		int16_t *events = NULL, *cpus = NULL;
		int64_t *offsets = NULL, *times = NULL;
		int32_t *pids = NULL;
		const ssize_t n = kshark_load_matrix(probe->context, sd, &events, &cpus, &pids,
						     &offsets, &times);

		for (ssize_t i = 0; i < n; i++) {
			json_object *row = add_array(rows);

			add_int(row, sd);
			add_int(row, cpus[i]);
			add_int(row, times[i]);
			add_int(row, pids[i]);
			add_text(row, kshark_event_from_id(sd, events[i]));
		}
		free(events);
		free(cpus);
		free(pids);
		free(offsets);
		free(times);
	}
	return rows;
}

/* What the KVM Combo plugin asks for: [guest stream, host stream, [vCPU threads]] */
json_object *view_mapping(const struct probe *probe)
{
	json_object *guests = json_object_new_array();
	struct kshark_host_guest_map *map = NULL;
	const int n = probe->context->n_streams ? kshark_tracecmd_get_hostguest_mapping(&map) : 0;

	for (int i = 0; i < n; i++) {
		json_object *row = add_array(guests);

		add_int(row, map[i].guest_id);
		add_int(row, map[i].host_id);

		json_object *threads = add_array(row);

		for (int vcpu = 0; vcpu < map[i].vcpu_count; vcpu++)
			add_int(threads, map[i].cpu_pid[vcpu]);
	}
	if (n > 0)
		kshark_tracecmd_free_hostguest_map(map, n);
	return guests;
}
