// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Decodes ring-buffer pages. libtraceevent's kbuffer checks no length, so every record would have
 * to be walked before it could be called; that walk is the whole job.
 */
#include "dat/block.h"

#include <inttypes.h>

#include "base/array.h"
#include "base/huge_pages.h"

/* A page: u64 time, a long `commit`, records. */
#define COMMIT_LENGTH_MASK ((1U << 27) - 1)
#define COMMIT_LOST (1U << 31)
#define COMMIT_LOST_STORED (1U << 30)

/* A record: a u32 of type and time delta, then a payload. */
#define WORD 4
#define TYPE_BITS 5
#define DELTA_BITS 27
#define ABSOLUTE_TIME_MASK ((UINT64_C(1) << 59) - 1)

enum record_type {
	RECORD_LONG_EVENT = 0,
	RECORD_MAX_SHORT_EVENT = 28,
	RECORD_PADDING = 29,
	RECORD_TIME_EXTEND = 30,
	RECORD_TIME_STAMP = 31,
};

#define USUAL_RECORD_SIZE 40
#define SPARE_EVENTS 512

/* KernelShark draws a mark this long before the event that follows it. */
#define MARK_LEAD 10

/* Room grows with need: most events are several times the smallest, and a merge has many runs. */
static void events_reserve(struct dat_run *run, size_t more)
{
	if (run->n_events + more <= run->max_events)
		return;
	run->max_events = run->n_events + run->n_events / 4 + more;
	run->events = huge_realloc(run->events, run->max_events, sizeof(*run->events));
}

static void add_mark(struct dat_run *run, uint32_t offset, int64_t ts, uint64_t count)
{
	events_reserve(run, 1);
	run->n_marks++;
	run->events[run->n_events++] = (struct dat_event){
		.ts = ts,
		.run = run,
		.offset = offset,
		.size = count <= UINT32_MAX ? count : 0,
		.id = DAT_EVENT_LOST,
	};
}

/* A mark with no time of its own takes that of the event before it. */
static void add_damage_mark(struct dat_run *run, uint32_t offset)
{
	add_mark(run, offset, INT64_MIN, 0);
}

/* The top bits are those of the time before, or one more if the others have wrapped around. */
static uint64_t absolute_time(uint64_t before, uint64_t low_bits)
{
	const uint64_t time = (before & ~ABSOLUTE_TIME_MASK) + low_bits;

	return time + ABSOLUTE_TIME_MASK / 2 < before ? time + ABSOLUTE_TIME_MASK + 1 : time;
}

/* Returns whether all of [at, end) was well formed. Inlined, so that the byte order is constant. */
static inline __attribute__((always_inline)) bool
records_decode(struct dat_run *run, uint32_t at, uint32_t end, uint64_t time, bool big_endian)
{
	struct dat_event *event = run->events + run->n_events;
	const uint8_t *bytes = run->bytes;

	while (end - at >= 2 * WORD) {
		const uint32_t header = load_uint(bytes + at, WORD, big_endian);
		const uint32_t type =
			big_endian ? header >> DELTA_BITS : header % (1U << TYPE_BITS);
		const uint32_t delta =
			big_endian ? header % (1U << DELTA_BITS) : header >> TYPE_BITS;
		uint64_t size = (uint64_t)type * WORD;
		uint32_t payload = at + WORD;

		if (G_UNLIKELY(type == RECORD_LONG_EVENT || type > RECORD_MAX_SHORT_EVENT)) {
			const uint64_t word = load_uint(bytes + payload, WORD, big_endian);

			if (type >= RECORD_TIME_EXTEND) {
				const uint64_t value = (word << DELTA_BITS) + delta;

				time = type == RECORD_TIME_STAMP ? absolute_time(time, value)
								 : time + value;
				at += 2 * WORD;
				continue;
			}
			if (type == RECORD_PADDING && !delta) {
				at = end;
				break;
			}
			if (word < WORD || word > end - payload)
				break;
			if (type == RECORD_PADDING) {
				time += delta;
				at = payload + word;
				continue;
			}
			payload += WORD;
			size = (word - 1) & ~(uint64_t)(WORD - 1);
		}
		if (G_UNLIKELY(size < COMMON_SIZE || size > end - payload))
			break;
		time += delta;
		*event++ = (struct dat_event){
			.ts = (int64_t)(time & CLOCK_TIME_LIMIT),
			.run = run,
			.offset = payload,
			.size = size,
			.pid = (int32_t)load_uint(bytes + payload + COMMON_PID_OFFSET, WORD,
						  big_endian),
			.id = (int32_t)load_uint(bytes + payload, sizeof(uint16_t), big_endian),
		};
		at = payload + size;
	}
	run->n_events = event - run->events;

	/* Only the header of "the rest is padding" fits in a last word. */
	return at == end || (end - at == WORD && load_uint(bytes + at, WORD, big_endian) ==
							 (uint32_t)RECORD_PADDING
								 << (big_endian ? DELTA_BITS : 0));
}

static bool page_decode(struct dat_run *run, uint32_t start, uint32_t size)
{
	const struct dat_file *file = run->source->file;
	struct cursor in = cursor_over(run->bytes + start, size, file->big_endian);
	const uint64_t time = cursor_u64(&in);
	const uint32_t commit = cursor_uint(&in, file->long_size);
	const uint32_t length = commit & COMMIT_LENGTH_MASK;
	const bool cut_short = size < run->source->buffer->page_size && length > cursor_left(&in);
	const struct cursor records = cursor_take(&in, cut_short ? cursor_left(&in) : length);
	const bool counted = (commit & COMMIT_LOST) && (commit & COMMIT_LOST_STORED) && !cut_short;
	const uint64_t n_lost = counted ? cursor_uint(&in, file->long_size) : 0;
	const size_t first = run->n_events;

	/* No recorder writes a page of zeros, but a file system leaves them after a crash. */
	if (in.overran || !(time | commit))
		return false;
	if (commit & COMMIT_LOST)
		add_mark(run, start, (int64_t)(time & CLOCK_TIME_LIMIT), n_lost);

	events_reserve(run, cursor_left(&records) / (WORD + COMMON_SIZE));

	const uint32_t at = records.at - run->bytes, end = records.end - run->bytes;
	const bool whole = file->big_endian ? records_decode(run, at, end, time, true)
					    : records_decode(run, at, end, time, false);

	if (run->n_events > first) {
		const struct dat_page page = {.start = time & CLOCK_TIME_LIMIT,
					      .last = run->events[run->n_events - 1].ts,
					      .offset = start,
					      .is_broken = !whole};

		g_array_append_val(run->pages, page);
	}
	if ((commit & COMMIT_LOST) && run->n_events > first + 1) {
		run->events[first].ts = run->events[first + 1].ts;
		run->events[first].pid = run->events[first + 1].pid;
	}
	return whole && !cut_short;
}

/* Converts the stored times of the events up to the next mark that has none. */
static size_t times_convert(struct dat_run *run, size_t from)
{
	struct dat_event *events = run->events;
	size_t to = run->n_marks ? from : run->n_events;

	while (to < run->n_events && events[to].ts != INT64_MIN)
		to++;
	clock_map_apply_all(run->source->clock, run->cpu, &events[from].ts, to - from,
			    sizeof(*events));
	for (size_t i = from; i < to && run->n_marks; i++)
		if (events[i].id == DAT_EVENT_LOST)
			events[i].ts -= MARK_LEAD;
	return to;
}

/* The kernel does not promise that times rise, nor does a correction. */
static void times_settle(struct dat_run *run)
{
	int64_t latest = INT64_MIN;

	for (size_t from = 0; from < run->n_events;)
		from = times_convert(run, from) + 1;
	for (struct dat_event *event = run->events; event < run->events + run->n_events; event++)
		if (G_UNLIKELY(event->ts < latest))
			event->ts = latest;
		else
			latest = event->ts;
}

static void run_reserve(struct dat_run *run, size_t size)
{
	if (run->bytes && run->capacity >= size)
		return;
	dat_run_clear(run);
	run->capacity = size;
	run->pages = g_array_new(FALSE, FALSE, sizeof(struct dat_page));
	run->bytes = huge_new(uint8_t, size + DAT_RECORD_SLACK);
	events_reserve(run, size / USUAL_RECORD_SIZE + SPARE_EVENTS);
}

static void run_empty(struct dat_run *run)
{
	run->n_events = run->n_marks = 0;
	g_array_set_size(run->pages, 0);
}

static int run_read(struct dat_run *run, const struct dat_source *source,
		    const struct dat_block *place, struct error *err)
{
	run_reserve(run, place->size);
	memset(run->bytes + place->size, 0, DAT_RECORD_SLACK);
	run->source = source;
	run_empty(run);
	if (place->packed_size)
		return dat_file_unpack(source->file, place->offset, place->packed_size, run->bytes,
				       place->size, err);
	return place->size
		       ? dat_file_read(source->file, place->offset, run->bytes, place->size, err)
		       : 0;
}

bool dat_page_read(struct dat_run *run, const struct dat_source *source, uint64_t offset,
		   uint32_t size, struct dat_page *page)
{
	struct error err;

	if (run_read(run, source, &(struct dat_block){.offset = offset, .size = size}, &err))
		return false;
	page_decode(run, 0, size);
	if (run->pages->len)
		*page = g_array_index(run->pages, struct dat_page, 0);
	return run->pages->len;
}

/* Passes over the pages at the offsets in `strays`. Bad pages in a row share a mark and a note. */
static void pages_decode(struct dat_run *run, const struct dat_block *place, const GArray *strays)
{
	const uint32_t page_size = run->source->buffer->page_size;
	size_t marked = SIZE_MAX;
	guint n_passed = 0;

	for (uint32_t start = 0; start < place->size; start += page_size) {
		const uint32_t size = MIN(page_size, place->size - start);
		const bool is_stray = strays && n_passed < strays->len &&
				      g_array_index(strays, uint32_t, n_passed) == start;

		n_passed += is_stray;
		if ((!is_stray && page_decode(run, start, size)) || run->n_events == marked)
			continue;
		dat_file_damage(run->source->file, "CPU %d: %s at offset %" PRIu64 " %s", run->cpu,
				place->packed_size ? "a page in the chunk" : "the page",
				place->offset + (place->packed_size ? 0 : start),
				is_stray ? "has a corrupt timestamp, or the clock stepped back"
				: size < page_size ? "is cut short"
						   : "is corrupt");
		add_damage_mark(run, start + size - 1);
		marked = run->n_events;
	}
}

static void add_pages(GArray *pages, const struct dat_run *run)
{
	const uint32_t page_size = run->source->buffer->page_size;
	const struct dat_event *event = run->events, *end = event + run->n_events;

	array_for_each(struct dat_page, page, run->pages) {
		int64_t before = (int64_t)page->start;

		for (; event < end && event->offset < page->offset + page_size; event++)
			if (event->ts > before) {
				page->longest_pause =
					MAX(page->longest_pause, (uint64_t)(event->ts - before));
				before = event->ts;
			}
	}
	g_array_append_vals(pages, run->pages->data, run->pages->len);
}

/* Adds the pages of the nearest block in that direction, past the stand-in for any damage. */
static void add_neighbours(GArray *pages, const struct dat_run *run, const struct dat_cpu *cpu,
			   int direction)
{
	const struct dat_block *blocks = (const struct dat_block *)cpu->blocks->data;
	const uint32_t page_size = run->source->buffer->page_size;
	uint32_t block = run->block + direction;
	struct dat_run other = {0};
	struct error err;

	if (block < cpu->blocks->len && !blocks[block].size)
		block += direction;
	if (block >= cpu->blocks->len)
		return;
	if (!run_read(&other, run->source, &blocks[block], &err))
		for (uint32_t start = 0; start < blocks[block].size; start += page_size)
			page_decode(&other, start, MIN(page_size, blocks[block].size - start));
	add_pages(pages, &other);
	dat_run_clear(&other);
}

static GArray *strays_find(const struct dat_run *run, const struct dat_cpu *cpu)
{
	g_autoptr(GArray) pages = g_array_new(FALSE, FALSE, sizeof(struct dat_page));
	GArray *strays = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	add_neighbours(pages, run, cpu, -1);

	const guint first = pages->len;

	add_pages(pages, run);
	add_neighbours(pages, run, cpu, 1);
	page_times_judge((struct dat_page *)pages->data, pages->len);
	for (guint i = first; i < first + run->pages->len; i++)
		if (g_array_index(pages, struct dat_page, i).is_stray)
			g_array_append_val(strays, g_array_index(pages, struct dat_page, i).offset);
	return strays;
}

void dat_run_decode(struct dat_run *run, const struct dat_source *source, const struct dat_cpu *cpu,
		    uint32_t block)
{
	const struct dat_block *place = &g_array_index(cpu->blocks, struct dat_block, block);
	struct error err;
	const int status = run_read(run, source, place, &err);

	run->cpu = cpu->id;
	run->block = block;
	if (status == -ESTALE)
		dat_file_damage(source->file, "%s", err.text);
	else if (status)
		dat_file_damage(source->file, "CPU %d: %s", cpu->id, err.text);
	if (status || !place->size) {
		add_damage_mark(run, 0);
		return;
	}
	pages_decode(run, place, NULL);
	if (page_times_are_odd((const struct dat_page *)run->pages->data, run->pages->len)) {
		g_autoptr(GArray) strays = strays_find(run, cpu);

		if (strays->len) {
			run_empty(run);
			pages_decode(run, place, strays);
		}
	}
	times_settle(run);
}

void dat_run_clear(struct dat_run *run)
{
	g_free(run->bytes);
	g_free(run->events);
	g_clear_pointer(&run->pages, g_array_unref);
	*run = (struct dat_run){0};
}
