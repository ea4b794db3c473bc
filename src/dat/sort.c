// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Time is cut into slices that hold about equally many events, few enough for a core's cache, and
 * each slice is radix sorted. Unlike a heap, that costs the same for any number of CPUs, and has
 * no branch to mispredict.
 */
#include "dat/sort.h"

#include "base/array.h"
#include "base/parallel.h"
#include "base/vector.h"

#define SAMPLE_STEP 256
#define SLICE_SAMPLES 32
#define MAX_DIGIT_BITS 12
#define COARSE_BITS 20

/* An item is an event's time within its slice, above its index in the slice. */
#define INDEX_BITS 32
#define TIME_BITS 32

struct slice {
	int64_t from;
	size_t position, n_events;
};

struct dat_sorter {
	GArray *samples; /* int64_t */
	GArray *slices;
	GArray *order; /* const struct dat_event * */
	const GArray *spans;
	const GArray *observers;
};

struct dat_sorter *dat_sorter_new(void)
{
	struct dat_sorter *sorter = g_new0(struct dat_sorter, 1);

	sorter->samples = g_array_new(FALSE, FALSE, sizeof(int64_t));
	sorter->slices = g_array_new(FALSE, FALSE, sizeof(struct slice));
	sorter->order = g_array_new(FALSE, FALSE, sizeof(struct dat_event *));
	return sorter;
}

void dat_sorter_free(struct dat_sorter *sorter)
{
	g_array_unref(sorter->samples);
	g_array_unref(sorter->slices);
	g_array_unref(sorter->order);
	g_free(sorter);
}

const struct dat_event *dat_span_seek(struct dat_span span, int64_t ts)
{
	if (span.begin == span.end || span.begin->ts >= ts)
		return span.begin;
	if (span.end[-1].ts < ts)
		return span.end;
	return span.begin + PARTITION_POINT(i, 0, span.end - span.begin, span.begin[i].ts < ts);
}

struct dat_span dat_span_clip(struct dat_span span, int64_t from, int64_t to)
{
	span.begin = dat_span_seek(span, from);
	if (to < INT64_MAX)
		span.end = dat_span_seek(span, to + 1);
	return span;
}

/* Sorts by `bits` bits from bit `lowest` up, stably. Returns whichever array holds the result. */
static uint64_t *radix_sort(uint64_t *items, uint64_t *spare, size_t n, unsigned lowest,
			    unsigned bits)
{
	const unsigned passes = (bits + MAX_DIGIT_BITS - 1) / MAX_DIGIT_BITS;
	const unsigned digit_bits = passes ? (bits + passes - 1) / passes : 0;
	const size_t mask = ((size_t)1 << digit_bits) - 1;
	uint32_t counts[(TIME_BITS + MAX_DIGIT_BITS - 1) / MAX_DIGIT_BITS][1 << MAX_DIGIT_BITS];

	for (unsigned pass = 0; pass < passes; pass++)
		memset(counts[pass], 0, (mask + 1) * sizeof(**counts));
	for (size_t i = 0; i < n; i++) {
		uint64_t time = items[i] >> lowest;

		for (unsigned pass = 0; pass < G_N_ELEMENTS(counts) && pass < passes; pass++) {
			counts[pass][time & mask]++;
			time >>= digit_bits;
		}
	}
	for (unsigned pass = 0; pass < passes; pass++) {
		const unsigned shift = lowest + pass * digit_bits;
		uint32_t *places = counts[pass], place = 0;
		uint64_t *sorted = spare;

		for (size_t digit = 0; digit <= mask; digit++) {
			const uint32_t count = places[digit];

			places[digit] = place;
			place += count;
		}
		for (size_t i = 0; i < n; i++)
			sorted[places[items[i] >> shift & mask]++] = items[i];
		spare = items;
		items = sorted;
	}
	return items;
}

/* Insertion, for items that are nearly in order. False if that takes more moves than there are
 * items. */
static bool order_mend(uint64_t *items, size_t n)
{
	size_t n_moves = 0;

	for (size_t i = 1; i < n && n_moves <= n; i++) {
		const uint64_t item = items[i];
		size_t place = i;

		if (G_LIKELY(items[i - 1] < item))
			continue;
		for (; place && items[place - 1] > item; place--)
			items[place] = items[place - 1];
		items[place] = item;
		n_moves += i - place;
	}
	return n_moves <= n;
}

/* The times' highest bits tell nearly all events apart, and take a pass less than all bits do. */
static uint64_t *items_sort(uint64_t *items, size_t n, unsigned bits)
{
	const unsigned high_bits = MIN(bits, COARSE_BITS);
	uint64_t *sorted =
		radix_sort(items, items + n, n, INDEX_BITS + bits - high_bits, high_bits);

	if (bits == high_bits || order_mend(sorted, n))
		return sorted;
	return radix_sort(sorted, sorted == items ? items + n : items, n, INDEX_BITS, bits);
}

struct scratch {
	GArray *parts;	/* struct dat_span */
	GArray *items;	/* uint64_t, twice as many as events */
	GArray *events; /* const struct dat_event * */
};

static void scratch_free(void *data)
{
	struct scratch *scratch = data;

	g_array_unref(scratch->parts);
	g_array_unref(scratch->items);
	g_array_unref(scratch->events);
	g_free(scratch);
}

static struct scratch *thread_scratch(void)
{
	static GPrivate key = G_PRIVATE_INIT(scratch_free);
	struct scratch *scratch = g_private_get(&key);

	if (!scratch) {
		scratch = g_new(struct scratch, 1);
		scratch->parts = g_array_new(FALSE, FALSE, sizeof(struct dat_span));
		scratch->items = g_array_new(FALSE, FALSE, sizeof(uint64_t));
		scratch->events = g_array_new(FALSE, FALSE, sizeof(struct dat_event *));
		g_private_set(&key, scratch);
	}
	return scratch;
}

/* Takes from the parts as much time as an item can tell apart, which is nearly always all. */
static size_t sort_earliest(struct scratch *scratch, const struct dat_event **order)
{
	const struct dat_event **events = (const struct dat_event **)scratch->events->data;
	uint64_t *items = (uint64_t *)scratch->items->data, used_bits = 0;
	int64_t from = INT64_MAX;
	size_t n = 0, n_parts = 0;

	array_for_each(const struct dat_span, part, scratch->parts)
		if (part->begin != part->end)
			from = MIN(from, part->begin->ts);
	array_for_each(struct dat_span, part, scratch->parts) {
		const struct dat_event *end =
			dat_span_seek(*part, from + (INT64_C(1) << TIME_BITS));

		if (part->begin == end)
			continue;
		used_bits |= end[-1].ts - from;
		n_parts++;
		for (const struct dat_event *event = part->begin; event < end; event++, n++) {
			items[n] = (uint64_t)(event->ts - from) << INDEX_BITS | n;
			events[n] = event;
		}
		part->begin = end;
	}
	if (n_parts > 1 && used_bits)
		items = items_sort(items, n, 64 - __builtin_clzll(used_bits));
	for (size_t i = 0; i < n; i++)
		order[i] = events[(uint32_t)items[i]];
	return n;
}

static struct dat_batch slice_events(const struct dat_sorter *sorter, const struct slice *slice)
{
	if (!slice->n_events)
		return (struct dat_batch){0};
	return (struct dat_batch){(const struct dat_event **)sorter->order->data + slice->position,
				  slice->n_events};
}

static void slice_sort(void *context, size_t index)
{
	const struct dat_sorter *sorter = context;
	struct slice *slice = &g_array_index(sorter->slices, struct slice, index);
	const int64_t to = index + 1 < sorter->slices->len ? slice[1].from - 1 : INT64_MAX;
	const struct dat_event **order = (const struct dat_event **)sorter->order->data;
	struct scratch *scratch = thread_scratch();

	g_array_set_size(scratch->parts, 0);
	array_for_each(const struct dat_span, span, sorter->spans) {
		const struct dat_span part = dat_span_clip(*span, slice->from, to);

		slice->position += part.begin - span->begin;
		slice->n_events += part.end - part.begin;
		if (part.begin != part.end)
			g_array_append_val(scratch->parts, part);
	}
	g_array_set_size(scratch->items, 2 * slice->n_events);
	g_array_set_size(scratch->events, slice->n_events);
	for (size_t done = 0; done < slice->n_events;)
		done += sort_earliest(scratch, order + slice->position + done);
	dat_observers_call(sorter->observers, work, index, slice_events(sorter, slice),
			   slice->position);
}

static void slice_pass_on(void *context, size_t index)
{
	const struct dat_sorter *sorter = context;
	const struct slice *slice = &g_array_index(sorter->slices, struct slice, index);

	dat_observers_call(sorter->observers, in_order, index, slice_events(sorter, slice),
			   slice->position);
}

/* Returns the number of events. */
static size_t slices_choose(struct dat_sorter *sorter)
{
	size_t n = 0;

	g_array_set_size(sorter->samples, 0);
	array_for_each(const struct dat_span, span, sorter->spans) {
		const size_t length = span->end - span->begin;

		for (size_t i = -n % SAMPLE_STEP; i < length; i += SAMPLE_STEP)
			g_array_append_val(sorter->samples, span->begin[i].ts);
		n += length;
	}
	g_array_sort(sorter->samples, compare_int64);
	g_array_set_size(sorter->slices, 0);
	for (guint i = 0; i < sorter->samples->len; i += SLICE_SAMPLES) {
		const struct slice slice = {.from = i ? g_array_index(sorter->samples, int64_t, i)
						      : INT64_MIN};

		g_array_append_val(sorter->slices, slice);
	}
	return n;
}

struct dat_batch dat_sorter_sort(struct dat_sorter *sorter, const GArray *spans,
				 const GArray *observers)
{
	sorter->spans = spans;
	sorter->observers = observers;

	const struct slice all = {.n_events = slices_choose(sorter)};

	g_array_set_size(sorter->order, all.n_events);
	dat_observers_call(observers, begin, all.n_events, sorter->slices->len);
	parallel_for(sorter->slices->len, slice_sort, slice_pass_on, sorter);
	return slice_events(sorter, &all);
}
