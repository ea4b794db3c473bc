// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Time is cut into slices that hold about equally many events, few enough for a core's cache, and
 * each slice is radix sorted. Unlike a heap, that costs the same for any number of CPUs, and has
 * no branch to mispredict.
 */
#include "dat/sort.h"

#include <omp.h>

#include "base/array.h"

#define SLICE_EVENTS 6144
#define SAMPLE_STEP 256
#define MAX_DIGIT_BITS 12

struct item {
	uint64_t key;
	const struct dat_event *event;
};

struct dat_sorter {
	GArray *samples; /* int64_t */
	GArray *order;	 /* const struct dat_event * */
	int n_threads;
	GArray **scratch; /* struct item, for each thread */
};

struct dat_sorter *dat_sorter_new(void)
{
	struct dat_sorter *sorter = g_new0(struct dat_sorter, 1);

	sorter->samples = g_array_new(FALSE, FALSE, sizeof(int64_t));
	sorter->order = g_array_new(FALSE, FALSE, sizeof(struct dat_event *));
	sorter->n_threads = omp_get_max_threads();
	sorter->scratch = g_new(GArray *, sorter->n_threads);
	for (int i = 0; i < sorter->n_threads; i++)
		sorter->scratch[i] = g_array_new(FALSE, FALSE, sizeof(struct item));
	return sorter;
}

void dat_sorter_free(struct dat_sorter *sorter)
{
	for (int i = 0; i < sorter->n_threads; i++)
		g_array_unref(sorter->scratch[i]);
	g_free(sorter->scratch);
	g_array_unref(sorter->samples);
	g_array_unref(sorter->order);
	g_free(sorter);
}

const struct dat_event *dat_span_seek(struct dat_span span, int64_t ts)
{
	if (span.begin == span.end || span.begin->ts >= ts)
		return span.begin;
	if (span.end[-1].ts < ts)
		return span.end;
	while (span.begin < span.end) {
		const struct dat_event *middle = span.begin + (span.end - span.begin) / 2;

		if (middle->ts < ts)
			span.begin = middle + 1;
		else
			span.end = middle;
	}
	return span.begin;
}

/* Sorts by the low `bits` of the keys, stably. Returns whichever array holds the result. */
static struct item *radix_sort(struct item *items, struct item *spare, size_t n, unsigned bits)
{
	const unsigned passes = (bits + MAX_DIGIT_BITS - 1) / MAX_DIGIT_BITS;
	const unsigned digit_bits = passes ? (bits + passes - 1) / passes : 0;
	const size_t mask = ((size_t)1 << digit_bits) - 1;
	uint32_t places[1 << MAX_DIGIT_BITS];

	for (unsigned shift = 0; shift < bits; shift += digit_bits) {
		struct item *sorted = spare;
		uint32_t place = 0;

		memset(places, 0, (mask + 1) * sizeof(*places));
		for (size_t i = 0; i < n; i++)
			places[items[i].key >> shift & mask]++;
		for (size_t digit = 0; digit <= mask; digit++) {
			const uint32_t count = places[digit];

			places[digit] = place;
			place += count;
		}
		for (size_t i = 0; i < n; i++)
			sorted[places[items[i].key >> shift & mask]++] = items[i];
		spare = items;
		items = sorted;
	}
	return items;
}

/* Writes the events of [from, until) to their places in `order`. */
static void slice_sort(const GArray *spans, int64_t from, int64_t until, GArray *scratch,
		       const struct dat_event **order)
{
	uint64_t key_bits = 0;
	size_t n = 0, n_parts = 0;

	array_for_each(const struct dat_span, span, spans) {
		const struct dat_event *event = dat_span_seek(*span, from);
		const struct dat_event *end = dat_span_seek(*span, until);

		order += event - span->begin;
		if (event == end)
			continue;
		if (scratch->len < 2 * (n + (end - event)))
			g_array_set_size(scratch, 2 * (n + (end - event)));
		key_bits |= (uint64_t)end[-1].ts - from;
		n_parts++;
		for (struct item *items = (struct item *)scratch->data; event < end; event++)
			items[n++] = (struct item){(uint64_t)event->ts - from, event};
	}
	if (!n)
		return;

	struct item *items = (struct item *)scratch->data;

	if (n_parts > 1 && key_bits)
		items = radix_sort(items, items + n, n, 64 - __builtin_clzll(key_bits));
	for (size_t i = 0; i < n; i++)
		order[i] = items[i].event;
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

const struct dat_event *const *dat_sorter_sort(struct dat_sorter *sorter, const GArray *spans,
					       size_t *n_events)
{
	int64_t earliest = INT64_MAX;
	size_t n = 0;

	g_array_set_size(sorter->samples, 0);
	array_for_each(const struct dat_span, span, spans) {
		const size_t length = span->end - span->begin;

		for (size_t i = -n % SAMPLE_STEP; i < length; i += SAMPLE_STEP)
			g_array_append_val(sorter->samples, span->begin[i].ts);
		if (length)
			earliest = MIN(earliest, span->begin->ts);
		n += length;
	}
	g_array_sort(sorter->samples, compare_times);
	g_array_set_size(sorter->order, n);

	const struct dat_event **order = (const struct dat_event **)sorter->order->data;
	const int64_t *samples = (const int64_t *)sorter->samples->data;
	const size_t n_samples = sorter->samples->len, step = SLICE_EVENTS / SAMPLE_STEP;

#pragma omp parallel for schedule(dynamic) num_threads(sorter->n_threads) if (n_samples > step)
	for (size_t i = 0; i < n_samples; i += step)
		slice_sort(spans, i ? samples[i] : earliest,
			   i + step < n_samples ? samples[i + step] : INT64_MAX,
			   sorter->scratch[omp_get_thread_num()], order);

	*n_events = n;
	return order;
}
