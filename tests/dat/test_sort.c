// SPDX-License-Identifier: LGPL-2.1-or-later
/* The sorter against qsort. */
#include <stdlib.h>

#include "base/array.h"
#include "dat/sort.h"
#include "support/unit.h"

/* The events lie in one array, so their addresses give the order in which ties were given. */
static int compare_events(const void *left, const void *right)
{
	const struct dat_event *a = *(const struct dat_event *const *)left;
	const struct dat_event *b = *(const struct dat_event *const *)right;

	return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(a, b);
}

typedef int64_t time_step(void);

/* Span i holds about a share 1 / (i + 2) of what is left, so the first are far the longest. */
static void check_sort(struct dat_sorter *sorter, size_t n, int n_spans, int64_t start,
		       time_step *step)
{
	g_autofree struct dat_event *events = g_new0(struct dat_event, n + 1);
	g_autofree const struct dat_event **expected = g_new(const struct dat_event *, n + 1);
	g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(struct dat_span));
	size_t at = 0;

	for (int i = 0; i < n_spans; i++) {
		const size_t end = i + 1 == n_spans ? n : at + (n - at) / (i + 2);
		const struct dat_span span = {events + at, events + end};

		for (int64_t ts = start; at < end; at++) {
			events[at].ts = ts = clock_saturate(ts + step());
			expected[at] = &events[at];
		}
		if (span.begin != span.end)
			g_array_append_val(spans, span);
	}
	qsort(expected, n, sizeof(void *), compare_events);

	const struct dat_batch sorted = dat_sorter_sort(sorter, spans, NULL);

	assert_int_equal(sorted.n_events, n);
	for (size_t i = 0; i < n; i++)
		assert_ptr_equal(sorted.events[i], expected[i]);
}

/* One sorter serves all sizes in turn, as it reuses its memory. */
static void check_sizes(int64_t start, time_step *step)
{
	static const size_t sizes[] = {1, 2, 50, 150000, 0, 3000};
	static const int span_counts[] = {1, 2, 7, 300};
	struct dat_sorter *sorter = dat_sorter_new();

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
		for (size_t j = 0; j < G_N_ELEMENTS(span_counts); j++)
			check_sort(sorter, sizes[i], span_counts[j], start, step);
	dat_sorter_free(sorter);
}

static int64_t even_step(void)
{
	return random_between(1, 5000);
}

static int64_t tying_step(void)
{
	return !random_between(0, 3);
}

static int64_t no_step(void)
{
	return 0;
}

static int64_t bursty_step(void)
{
	return random_between(0, 999) ? random_between(0, 3) : random_between(0, INT64_C(1) << 59);
}

/* Too close for the times' highest bits to tell apart. */
static int64_t clustered_step(void)
{
	return random_between(0, 499) ? random_between(0, 3) : 100000000;
}

TEST(clusters_far_apart)
{
	check_sizes(NSEC_PER_SEC, clustered_step);
}

TEST(even_times)
{
	check_sizes(NSEC_PER_SEC, even_step);
}

TEST(ties_keep_their_order)
{
	check_sizes(-100, tying_step);
	check_sizes(5, no_step);
}

TEST(bursts_across_the_whole_range)
{
	check_sizes(-CLOCK_TIME_LIMIT, bursty_step);
}

TEST(seek_finds_the_first_event_at_or_after)
{
	const struct dat_event events[] = {{.ts = 1}, {.ts = 3}, {.ts = 3}, {.ts = 4}};
	const struct dat_span span = {events, events + G_N_ELEMENTS(events)};
	const int index_for_ts[] = {0, 0, 1, 1, 3, 4};

	for (int ts = 0; ts < (int)G_N_ELEMENTS(index_for_ts); ts++)
		assert_ptr_equal(dat_span_seek(span, ts), events + index_for_ts[ts]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(even_times),
		cmocka_unit_test(clusters_far_apart),
		cmocka_unit_test(ties_keep_their_order),
		cmocka_unit_test(bursts_across_the_whole_range),
		cmocka_unit_test(seek_finds_the_first_event_at_or_after),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
