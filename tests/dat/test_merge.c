// SPDX-License-Identifier: LGPL-2.1-or-later
/* The merge of whole buffers against qsort. Each event's pid is its serial number. */
#include <stdlib.h>

#include "base/array.h"
#include "dat/merge.h"
#include "support/ring.h"
#include "support/unit.h"

#define N_SOURCES 2
#define EVENTS_PER_PAGE 40

struct written {
	int64_t ts;
	int32_t serial;
	int source, cpu;
};

struct cpu_shape {
	int64_t n_pages, start, max_step;
	bool pages_fall_back; /* each page may start before the last one ended */
};

/* Serial numbers rise by source, then by CPU, which is the order that ties must have. */
static int compare_written(const void *left, const void *right)
{
	const struct written *a = left, *b = right;

	return a->ts != b->ts ? COMPARE(a->ts, b->ts) : COMPARE(a->serial, b->serial);
}

static void write_cpu(struct ring *ring, int source, int cpu, struct cpu_shape shape,
		      GArray *expected)
{
	int64_t time = shape.start, latest = 0;

	for (int page = 0; page < shape.n_pages; page++) {
		if (shape.pages_fall_back)
			time -= random_between(0, shape.max_step * EVENTS_PER_PAGE / 2);
		ring_begin_page(ring, time);
		for (int i = 0; i < EVENTS_PER_PAGE; i++) {
			const int64_t delta = random_between(0, shape.max_step);

			time += delta;
			latest = MAX(latest, time);

			const struct written event = {latest, (int32_t)expected->len, source, cpu};

			ring_put_event(ring, delta, 1, event.serial, 8);
			g_array_append_val(expected, event);
		}
		ring_end_page(ring, ring_page_length(ring));
	}
	ring_end_cpu(ring, cpu);
}

static void assert_merged(const struct dat_source *sources, const GArray *all, int64_t from,
			  int64_t to)
{
	g_autoptr(GArray) expected = g_array_new(FALSE, FALSE, sizeof(struct written));
	struct dat_merge *merge = dat_merge_new(sources, N_SOURCES);
	size_t n = 0;

	array_for_each(const struct written, event, all)
		if (event->ts >= from && event->ts <= to)
			g_array_append_vals(expected, event, 1);
	g_array_sort(expected, compare_written);
	dat_merge_set_range(merge, from, to);
	for (struct dat_batch batch; dat_merge_next(merge, &batch);) {
		assert_in_range(batch.n_events, 1, expected->len - n);
		for (size_t i = 0; i < batch.n_events; i++, n++) {
			const struct written *event = &g_array_index(expected, struct written, n);

			assert_int_equal(batch.events[i]->ts, event->ts);
			assert_int_equal(batch.events[i]->pid, event->serial);
			assert_int_equal(batch.events[i]->run->cpu, event->cpu);
			assert_ptr_equal(batch.events[i]->run->source, &sources[event->source]);
		}
	}
	assert_int_equal(n, expected->len);
	dat_merge_free(merge);
}

static void check_range(const struct cpu_shape *shapes, int n_cpus, int64_t from, int64_t to)
{
	g_autoptr(GArray) expected = g_array_new(FALSE, FALSE, sizeof(struct written));
	struct dat_source sources[N_SOURCES];
	struct ring *rings[N_SOURCES];

	for (int source = 0; source < N_SOURCES; source++) {
		rings[source] = ring_new(source, 8);
		/* CPU numbers are sparse. */
		for (int i = 0; i < n_cpus; i++)
			write_cpu(rings[source], source, 3 * i + 1, shapes[i], expected);
		sources[source] = rings[source]->source;
	}
	assert_merged(sources, expected, from, to);
	for (int source = 0; source < N_SOURCES; source++)
		ring_free(rings[source]);
}

static void check_merge(const struct cpu_shape *shapes, int n_cpus)
{
	check_range(shapes, n_cpus, INT64_MIN, INT64_MAX);
}

TEST(no_events)
{
	check_merge(NULL, 0);
}

TEST(skewed_cpus)
{
	const struct cpu_shape shapes[] = {
		{6000, 1000, 20, false},
		{1, 0, 1 << 26, false},
		{300, 100 * NSEC_PER_SEC, 1000, false},
		{500, 0, 3000, false},
	};

	check_merge(shapes, G_N_ELEMENTS(shapes));
}

TEST(ties_come_by_source_then_cpu)
{
	const struct cpu_shape shapes[] = {
		{3000, 0, 1, false}, {3000, 0, 1, false}, {2000, 500, 0, false}};

	check_merge(shapes, G_N_ELEMENTS(shapes));
}

TEST(many_cpus)
{
	struct cpu_shape shapes[200];

	for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
		shapes[i] = (struct cpu_shape){random_between(1, 20), random_between(0, 9999),
					       random_between(0, 100), false};
	check_merge(shapes, G_N_ELEMENTS(shapes));
}

TEST(times_never_fall_across_blocks)
{
	const struct cpu_shape shapes[] = {{3000, NSEC_PER_SEC, 100, true},
					   {3000, NSEC_PER_SEC, 100, true}};

	check_merge(shapes, G_N_ELEMENTS(shapes));
}

TEST(range_includes_both_ends)
{
	const struct cpu_shape shapes[] = {{3000, 0, 1, false}, {1000, 0, 3, false}};

	check_range(shapes, G_N_ELEMENTS(shapes), 20000, 45000);
	check_range(shapes, G_N_ELEMENTS(shapes), 30000, 30000);
	check_range(shapes, G_N_ELEMENTS(shapes), NSEC_PER_SEC, INT64_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_events),
		cmocka_unit_test(skewed_cpus),
		cmocka_unit_test(ties_come_by_source_then_cpu),
		cmocka_unit_test(many_cpus),
		cmocka_unit_test(times_never_fall_across_blocks),
		cmocka_unit_test(range_includes_both_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
