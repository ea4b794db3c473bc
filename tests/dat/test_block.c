// SPDX-License-Identifier: LGPL-2.1-or-later
/* The page decoder, on pages built by hand in both byte orders and both sizes of long. */
#include "support/ring.h"
#include "support/unit.h"

#define START 1000000
#define EVENT_ID 300
#define EVENT_SIZE 12
#define N_LAYOUTS 4
/* KernelShark's own distance between a mark and the event after it. */
#define MARK_LEAD 10

static struct ring *ring_in_layout(int layout)
{
	struct ring *ring = ring_new(layout & 1, layout & 2 ? 4 : 8);

	ring_begin_page(ring, START);
	return ring;
}

/* Runs its body with a ring of each layout, whose first page has been begun at START. */
static void in_each_layout(void (*body)(struct ring *, struct dat_run *, int), int n_variants)
{
	for (int i = 0; i < N_LAYOUTS * n_variants; i++) {
		struct ring *ring = ring_in_layout(i % N_LAYOUTS);
		struct dat_run run = {0};

		body(ring, &run, i / N_LAYOUTS);
		dat_run_clear(&run);
		ring_free(ring);
	}
}

#define PAGE_TEST(name, n_variants)                                                                \
	static void name##_check(struct ring *ring, struct dat_run *run, int variant);             \
	TEST(name)                                                                                 \
	{                                                                                          \
		in_each_layout(name##_check, n_variants);                                          \
	}                                                                                          \
	static void name##_check(struct ring *ring, struct dat_run *run, G_GNUC_UNUSED int variant)

static void decode(struct ring *ring, struct dat_run *run)
{
	struct dat_cpu *cpu = ring_end_cpu(ring, 0);

	dat_cpu_index(&ring->file, &ring->buffer, cpu);
	dat_run_decode(run, &ring->source, cpu, 0);
}

static void put_event(struct ring *ring, uint32_t delta, int32_t pid)
{
	ring_put_event(ring, delta, EVENT_ID, pid, EVENT_SIZE);
}

static void put_two_words(struct ring *ring, uint32_t type, uint32_t delta, uint32_t word)
{
	ring_put_header(ring, type, delta);
	ring_put(ring, word, sizeof(word));
}

static void assert_event(const struct dat_event *event, int64_t ts, int32_t pid)
{
	assert_int_equal(event->id, EVENT_ID);
	assert_int_equal(event->ts, ts);
	assert_int_equal(event->pid, pid);
}

static void assert_counts(const struct dat_run *run, size_t n_events, guint n_damaged)
{
	assert_int_equal(run->n_events, n_events);
	assert_int_equal(run->source->file->damage->len, n_damaged);
}

PAGE_TEST(events_of_every_size, 60)
{
	const uint32_t size = 8 + 4 * variant;
	const uint32_t delta = random_between(0, (1 << RING_DELTA_BITS) - 1);
	const uint16_t id = random_between(0, UINT16_MAX);
	const int32_t pid = (int32_t)random_between(INT32_MIN, INT32_MAX);

	ring_put_event(ring, delta, id, pid, size);

	const size_t end = ring->bytes->len;

	put_event(ring, 1, 7);
	ring_end_page(ring, ring_page_length(ring));
	decode(ring, run);
	assert_counts(run, 2, 0);
	assert_int_equal(run->events[0].ts, START + delta);
	assert_int_equal(run->events[0].id, id);
	assert_int_equal(run->events[0].pid, pid);
	assert_int_equal(run->events[0].size, size);
	assert_memory_equal(dat_event_data(run->events), ring->bytes->data + end - size, size);
	assert_event(&run->events[1], START + delta + 1, 7);
}

PAGE_TEST(long_event_is_rounded_up_to_words, 4)
{
	put_two_words(ring, RING_LONG_EVENT, 0, 13 + variant);
	ring_put(ring, 0, 12);
	put_event(ring, 5, 2);
	ring_end_page(ring, ring_page_length(ring));
	decode(ring, run);
	assert_counts(run, 2, 0);
	assert_event(&run->events[1], START + 5, 2);
}

PAGE_TEST(time_extend_adds, 1)
{
	put_two_words(ring, RING_TIME_EXTEND, 9, UINT32_MAX);
	put_event(ring, 1, 1);
	ring_end_page(ring, ring_page_length(ring));
	decode(ring, run);
	assert_counts(run, 1, 0);
	assert_event(run->events, START + ((int64_t)UINT32_MAX << RING_DELTA_BITS) + 10, 1);
}

PAGE_TEST(absolute_time_keeps_the_top_bits_or_carries, 2)
{
	const int64_t top = INT64_C(3) << 59;

	ring_end_page(ring, 0);
	ring_begin_page(ring, variant ? top - START : top + START);
	put_two_words(ring, RING_TIME_STAMP, 9, 5);
	put_event(ring, 1, 1);
	ring_end_page(ring, ring_page_length(ring));
	decode(ring, run);
	assert_counts(run, 1, 0);
	assert_event(run->events, top + (5 << RING_DELTA_BITS) + 10, 1);
}

PAGE_TEST(discarded_event_only_passes_time, 1)
{
	put_two_words(ring, RING_PADDING, 40, 12);
	ring_put(ring, UINT64_MAX, 8);
	put_event(ring, 2, 1);
	ring_end_page(ring, ring_page_length(ring));
	decode(ring, run);
	assert_counts(run, 1, 0);
	assert_event(run->events, START + 42, 1);
}

PAGE_TEST(padding_without_delta_ends_the_page, 2)
{
	put_event(ring, 0, 1);
	ring_put_header(ring, RING_PADDING, 0);
	if (variant)
		put_event(ring, 1, 2);
	ring_end_page(ring, ring_page_length(ring));
	decode(ring, run);
	assert_counts(run, 1, 0);
	assert_event(run->events, START, 1);
}

PAGE_TEST(lost_events_are_marked_even_before_a_time_record, 2)
{
	const bool counted = variant;
	const int64_t ts = START + (1 << RING_DELTA_BITS);

	put_two_words(ring, RING_TIME_EXTEND, 0, 1);
	put_event(ring, 0, 1);

	/* The kernel sets these flags through an int, so a 64-bit commit has its top half set. */
	const uint64_t commit = (uint64_t)UINT32_MAX << 32 | RING_LOST |
				(counted ? RING_LOST_STORED : 0) | ring_page_length(ring);

	ring_put(ring, 805, ring->file.long_size);
	ring_end_page(ring, commit);
	decode(ring, run);
	assert_counts(run, 2, 0);
	assert_int_equal(run->events[0].id, DAT_EVENT_LOST);
	assert_int_equal(run->events[0].size, counted ? 805 : 0);
	assert_int_equal(run->events[0].ts, ts - MARK_LEAD);
	assert_event(&run->events[1], ts, 1);
}

PAGE_TEST(lost_events_are_marked_on_an_empty_page, 1)
{
	ring_end_page(ring, RING_LOST);
	decode(ring, run);
	assert_counts(run, 1, 0);
	assert_int_equal(run->events[0].id, DAT_EVENT_LOST);
}

PAGE_TEST(times_never_fall, 1)
{
	put_event(ring, 50, 1);
	ring_end_page(ring, ring_page_length(ring));
	ring_begin_page(ring, START);
	put_event(ring, 0, 2);
	put_event(ring, 60, 3);
	ring_end_page(ring, ring_page_length(ring));
	decode(ring, run);
	assert_counts(run, 3, 0);
	assert_event(&run->events[1], START + 50, 2);
	assert_event(&run->events[2], START + 60, 3);
}

/* Checks that the page just ended left `n_kept` events and a mark, and spared the next page. */
static void assert_damage_is_contained(struct ring *ring, struct dat_run *run, size_t n_kept)
{
	ring_begin_page(ring, START + 100);
	put_event(ring, 0, 9);
	ring_end_page(ring, ring_page_length(ring));
	decode(ring, run);
	assert_counts(run, n_kept + 2, 1);
	assert_int_equal(run->events[n_kept].id, DAT_EVENT_LOST);
	assert_event(&run->events[n_kept + 1], START + 100, 9);
}

static const struct {
	uint32_t type, word;
} malformed[] = {
	{RING_PADDING, -4U},	   /* does not advance */
	{RING_PADDING, 100000},	   /* ends beyond the page */
	{RING_LONG_EVENT, -4U},	   /* does not advance */
	{RING_LONG_EVENT, 100000}, /* ends beyond the page */
	{RING_LONG_EVENT, 0},	   /* has a negative size */
	{RING_LONG_EVENT, 8},	   /* lacks the common fields */
	{1, 0},			   /* lacks the common fields */
	{RING_MAX_SHORT_EVENT, 0}, /* ends beyond the data */
};

PAGE_TEST(malformed_record_ends_its_page, G_N_ELEMENTS(malformed))
{
	put_event(ring, 0, 1);
	put_two_words(ring, malformed[variant].type, 1, malformed[variant].word);
	put_event(ring, 1, 2);
	ring_end_page(ring, ring_page_length(ring));
	assert_damage_is_contained(ring, run, 1);
	assert_event(run->events, START, 1);
}

PAGE_TEST(length_or_lost_count_beyond_the_page, 2)
{
	const uint32_t room = RING_PAGE_SIZE - ring->bytes->len;

	put_event(ring, 0, 1);
	ring_end_page(ring, variant ? RING_LOST | RING_LOST_STORED | room : room + 1);
	assert_damage_is_contained(ring, run, 0);
}

PAGE_TEST(page_cut_short_keeps_its_whole_events, 4 + EVENT_SIZE)
{
	put_event(ring, 0, 1);

	const guint kept = ring->bytes->len + variant;

	put_event(ring, 1, 2);
	ring_end_page(ring, ring_page_length(ring));
	g_byte_array_set_size(ring->bytes, kept);
	decode(ring, run);
	assert_counts(run, 2, 1);
	assert_event(run->events, START, 1);
	assert_int_equal(run->events[1].id, DAT_EVENT_LOST);
}

PAGE_TEST(random_bytes_give_only_events_inside_the_page, 500)
{
	const uint32_t room = RING_PAGE_SIZE - ring->bytes->len;

	/* Small words make plausible lengths, so that decoding gets past the first record. */
	for (uint32_t at = 0; at < room; at += 4)
		ring_put(ring, g_random_int() >> random_between(0, 31), 4);
	ring_end_page(ring, random_between(0, room) | random_between(0, 3) << 30);
	decode(ring, run);
	for (size_t i = 0; i < run->n_events; i++) {
		const struct dat_event *event = &run->events[i];

		if (event->id != DAT_EVENT_LOST)
			assert_in_range(event->size, 8, RING_PAGE_SIZE - event->offset);
		assert_true(!i || event[-1].ts <= event->ts);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(events_of_every_size),
		cmocka_unit_test(long_event_is_rounded_up_to_words),
		cmocka_unit_test(time_extend_adds),
		cmocka_unit_test(absolute_time_keeps_the_top_bits_or_carries),
		cmocka_unit_test(discarded_event_only_passes_time),
		cmocka_unit_test(padding_without_delta_ends_the_page),
		cmocka_unit_test(lost_events_are_marked_even_before_a_time_record),
		cmocka_unit_test(lost_events_are_marked_on_an_empty_page),
		cmocka_unit_test(times_never_fall),
		cmocka_unit_test(malformed_record_ends_its_page),
		cmocka_unit_test(length_or_lost_count_beyond_the_page),
		cmocka_unit_test(page_cut_short_keeps_its_whole_events),
		cmocka_unit_test(random_bytes_give_only_events_inside_the_page),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
