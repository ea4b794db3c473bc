// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Entries are made slice by slice on all cores. What has no lock in libkshark, or must see the
 * entries in order, is left as a short list for the loading thread.
 */
#include "rows.h"

#include "base/array.h"
#include "base/huge_pages.h"
#include "filter.h"
#include "heap.h"

#define ALL_VISIBLE 0xff
#define UNKNOWN_COUNT (-1)
#define MET_SLOTS 256

struct chain {
	struct kshark_entry *first, *last;
};

/* What a slice leaves for the loading thread. */
struct leftovers {
	struct chain *chains; /* by CPU */
	GArray *attend; /* uint32_t: the entries that a plugin or filter wants, or of a new task */
};

struct maker {
	struct kshark_data_stream *ks;
	struct dat_merge *merge;
	struct dat_formats *formats;
	struct tep_event_filter *advanced_filter;
	bool filtered;
	bool wanted[UINT16_MAX + 1]; /* by event id */

	GArray *leftovers;		/* by slice */
	struct kshark_entry **cpu_last; /* by CPU */
	struct kshark_entry **rows;
	size_t n_rows, capacity;
};

/* Room that is never touched costs nothing, so there is rarely a second guess. */
static void batch_begin(void *context, size_t n_events, size_t n_slices)
{
	struct maker *maker = context;
	const size_t needed = maker->n_rows + n_events;

	if (needed > maker->capacity) {
		maker->capacity = MAX(needed, dat_merge_expected_events(maker->merge)) * 3 / 2;
		maker->rows =
			huge_realloc(maker->rows, maker->capacity, sizeof(struct kshark_entry *));
	}
	while (maker->leftovers->len < n_slices) {
		const struct leftovers more = {g_new0(struct chain, maker->ks->n_cpus),
					       g_array_new(FALSE, FALSE, sizeof(uint32_t))};

		g_array_append_val(maker->leftovers, more);
	}
}

static void slice_make(void *context, size_t index, struct dat_batch slice, size_t position)
{
	const struct maker *maker = context;
	const struct leftovers *left = &g_array_index(maker->leftovers, struct leftovers, index);
	struct kshark_entry **rows = maker->rows + maker->n_rows + position;
	uint32_t *attend = (uint32_t *)g_array_set_size(left->attend, slice.n_events)->data;
	const int16_t stream_id = maker->ks->stream_id;
	int32_t met[MET_SLOTS] = {0};
	size_t n_attend = 0;

	heap_bulk_alloc((void **)rows, slice.n_events, sizeof(**rows));
	for (size_t i = 0; i < slice.n_events; i++) {
		const struct dat_event *event = slice.events[i];
		struct chain *chain = &left->chains[event->run->cpu];
		int32_t *slot = &met[(uint32_t)event->pid % MET_SLOTS];
		struct kshark_entry *entry = rows[i];

		*entry = (struct kshark_entry){
			.visible = ALL_VISIBLE,
			.stream_id = stream_id,
			.event_id = entry_event_id(event),
			.cpu = (int16_t)event->run->cpu,
			.pid = event->pid,
			.offset = dat_event_locator(event),
			.ts = event->ts,
		};
		if (G_UNLIKELY(event->id == DAT_EVENT_LOST))
			entry->offset = event->size ? (int64_t)event->size : UNKNOWN_COUNT;
		*(chain->last ? &chain->last->next : &chain->first) = entry;
		chain->last = entry;
		attend[n_attend] = i;
		n_attend += maker->wanted[(uint16_t)entry->event_id] | (*slot != ~event->pid);
		*slot = ~event->pid;
	}
	g_array_set_size(left->attend, n_attend);
}

static void entry_process(const struct maker *maker, const struct dat_event *event,
			  struct kshark_entry *entry)
{
	struct tep_record record = dat_event_record(event);
	const bool is_mark = event->id == DAT_EVENT_LOST;
	/* Plugins and filters read fields without looking at the record's size. */
	const bool readable = !is_mark && dat_formats_fits(maker->formats, event);

	if (is_mark) {
		record.size = 0;
		record.missed_events = entry->offset;
	}
	if (readable || is_mark)
		kshark_postprocess_entry(maker->ks, &record, entry);
	else
		kshark_calib_entry(maker->ks, entry);
	if (is_mark || !maker->filtered)
		return;
	kshark_apply_filters(kshark_current(), maker->ks, entry);
	if (maker->advanced_filter &&
	    (!readable || tep_filter_match(maker->advanced_filter, &record) != FILTER_MATCH))
		unset_event_filter_flag(kshark_current(), entry);
}

static void slice_finish(void *context, size_t index, struct dat_batch slice, size_t position)
{
	const struct maker *maker = context;
	const struct leftovers *left = &g_array_index(maker->leftovers, struct leftovers, index);
	struct kshark_entry *const *rows = maker->rows + maker->n_rows + position;

	for (int cpu = 0; cpu < maker->ks->n_cpus; cpu++) {
		struct chain *chain = &left->chains[cpu];

		if (!chain->first)
			continue;
		if (maker->cpu_last[cpu])
			maker->cpu_last[cpu]->next = chain->first;
		maker->cpu_last[cpu] = chain->last;
		*chain = (struct chain){0};
	}
	dat_formats_lock();
	array_for_each(const uint32_t, i, left->attend) {
		struct kshark_entry *entry = rows[*i];
		const int32_t logged_by = entry->pid;

		kshark_hash_id_add(maker->ks->tasks, logged_by);
		if (maker->wanted[(uint16_t)entry->event_id])
			entry_process(maker, slice.events[*i], entry);
		if (entry->pid != logged_by)
			kshark_hash_id_add(maker->ks->tasks, entry->pid);
	}
	dat_formats_unlock();
}

static void choose_wanted(struct maker *maker)
{
	struct kshark_data_stream *ks = maker->ks;
	const bool offset = ks->calib && ks->calib_array &&
			    (ks->calib != kshark_offset_calib || *ks->calib_array);

	maker->advanced_filter = advanced_filter_copy(ks);
	maker->filtered =
		maker->advanced_filter || kshark_filter_is_set(kshark_current(), ks->stream_id);
	ks->filter_is_applied |= maker->filtered;
	memset(maker->wanted, offset || maker->filtered, sizeof(maker->wanted));
	for (struct kshark_event_proc_handler *handler = ks->event_handlers; handler;
	     handler = handler->next)
		maker->wanted[(uint16_t)handler->id] = true;
}

size_t rows_make(struct kshark_data_stream *ks, struct dat_merge *merge,
		 struct dat_formats *formats, struct kshark_entry ***rows)
{
	g_autofree struct maker *maker = g_new0(struct maker, 1);
	const struct dat_observer observer = {.context = maker,
					      .begin = batch_begin,
					      .work = slice_make,
					      .in_order = slice_finish};

	maker->ks = ks;
	maker->merge = merge;
	maker->formats = formats;
	maker->leftovers = g_array_new(FALSE, FALSE, sizeof(struct leftovers));
	maker->cpu_last = g_new0(struct kshark_entry *, ks->n_cpus);
	choose_wanted(maker);

	dat_merge_add_observer(merge, &observer);
	for (struct dat_batch batch; dat_merge_next(merge, &batch);)
		maker->n_rows += batch.n_events;

	kshark_hash_id_clear(ks->idle_cpus);
	for (int cpu = 0; cpu < ks->n_cpus; cpu++)
		if (!maker->cpu_last[cpu])
			kshark_hash_id_add(ks->idle_cpus, cpu);
	array_for_each(struct leftovers, left, maker->leftovers) {
		g_free(left->chains);
		g_array_unref(left->attend);
	}
	g_array_unref(maker->leftovers);
	g_free(maker->cpu_last);
	if (maker->advanced_filter)
		tep_filter_free(maker->advanced_filter);
	*rows = g_renew(struct kshark_entry *, maker->rows, MAX(maker->n_rows, 1));
	return maker->n_rows;
}
