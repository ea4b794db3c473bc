// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Version 7 lists a buffer's CPUs after their data, so a file that is cut short has no list. The
 * data lies CPU after CPU, with nothing for one that had no events. Chunks show where a CPU ends;
 * among plain pages, time starts again there. The CPUSTAT options and the idle task's name tell
 * which CPU it is.
 */
#include <inttypes.h>

#include "base/array.h"
#include "base/vector.h"
#include "dat/block.h"
#include "dat/layout.h"

#define IDLE_TASK "swapper/"
#define UNNAMED (-1)
/* How much of a CPU's compressed data is searched for its idle task. */
#define NAMING_CHUNKS 4
#define MAX_NAMING_CHUNK_SIZE (1 << 20)

struct salvage {
	struct dat_file *file;
	struct dat_buffer *buffer;
	const GArray *expected; /* struct cpu_stats */
	uint64_t end;
	int next_id; /* the lowest that is left */
};

struct find {
	struct dat_extent data;
	int idle_task;
	bool is_whole; /* as its count of chunks or events shows */
};

static int idle_task_in(const uint8_t *bytes, size_t size)
{
	const uint8_t *name = memmem(bytes, size, IDLE_TASK, strlen(IDLE_TASK));
	guint64 cpu;

	if (!name)
		return UNNAMED;

	struct cursor rest = cursor_over(name, bytes + size - name, false);

	cursor_take(&rest, strlen(IDLE_TASK));
	return g_ascii_string_to_unsigned(cursor_string(&rest), 10, 0, DAT_MAX_CPUS - 1, &cpu, NULL)
		       ? (int)cpu
		       : UNNAMED;
}

static const struct cpu_stats *next_expected(const struct salvage *salvage)
{
	const struct cpu_stats *cpus = (const struct cpu_stats *)salvage->expected->data;
	const size_t n = salvage->expected->len;
	const size_t next = PARTITION_POINT(i, 0, n, cpus[i].id < salvage->next_id);

	return next < n ? &cpus[next] : NULL;
}

static int idle_task_in_chunk(const struct dat_file *file, const struct dat_block *chunk)
{
	if (chunk->size >
	    MIN(MAX_NAMING_CHUNK_SIZE, (uint64_t)chunk->packed_size * DAT_MAX_EXPANSION))
		return UNNAMED;

	g_autofree uint8_t *bytes = g_malloc(chunk->size);
	struct error err;

	return dat_file_unpack(file, chunk->offset, chunk->packed_size, bytes, chunk->size, &err)
		       ? UNNAMED
		       : idle_task_in(bytes, chunk->size);
}

static struct find find_chunks(const struct salvage *salvage, uint64_t from)
{
	const struct dat_file *file = salvage->file;
	struct find find = {.data.compressed = true, .idle_task = UNNAMED};
	uint64_t at = dat_chunk_search(file, from + DAT_CHUNK_COUNT_SIZE, salvage->end);
	uint8_t count[DAT_CHUNK_COUNT_SIZE];
	struct dat_block chunk;
	struct error err;
	uint32_t n = 0;

	find.data.offset = at - sizeof(count);
	if (at == salvage->end || dat_file_read(file, find.data.offset, count, sizeof(count), &err))
		return find;
	while (at < salvage->end && !dat_chunk_read(file, at, &chunk, &err)) {
		if (n++ < NAMING_CHUNKS && find.idle_task == UNNAMED)
			find.idle_task = idle_task_in_chunk(file, &chunk);
		at = chunk.offset + chunk.packed_size;
	}
	find.data.size = MIN(at, salvage->end) - find.data.offset;
	find.is_whole =
		at <= salvage->end && n == load_uint(count, sizeof(count), file->big_endian);
	return find;
}

static struct find find_pages(const struct salvage *salvage, uint64_t from)
{
	const uint32_t page_size = salvage->buffer->page_size;
	const struct cpu_stats *expected = next_expected(salvage);
	const struct dat_source source = {.file = salvage->file, .buffer = salvage->buffer};
	struct find find = {.data.offset = round_up(from, page_size), .idle_task = UNNAMED};
	struct dat_run run = {0};
	uint64_t n_events = 0, latest = 0;
	struct dat_page page;

	for (uint64_t at = find.data.offset; at < salvage->end && !find.is_whole; at += page_size) {
		const uint32_t size = MIN(page_size, salvage->end - at);

		if (dat_page_read(&run, &source, at, size, &page)) {
			const int idle_task = idle_task_in(run.bytes, size);

			if (page.start < latest || (MIN(idle_task, find.idle_task) != UNNAMED &&
						    idle_task != find.idle_task))
				break;
			latest = page.last;
			find.idle_task = MAX(find.idle_task, idle_task);
			n_events += run.n_events - run.n_marks;
		}
		find.data.size += size;
		find.is_whole = expected && n_events == expected->n_events;
	}
	dat_run_clear(&run);
	return find;
}

static int cpu_add(struct salvage *salvage, const struct find *find, bool is_cut, struct error *err)
{
	const struct cpu_stats *expected = next_expected(salvage);
	const bool is_named = find->idle_task >= salvage->next_id;
	const struct dat_cpu cpu = {
		.id = is_named	 ? find->idle_task
		      : expected ? expected->id
				 : salvage->next_id,
		.data = find->data,
		.limit = find->data.offset + find->data.size,
		.incomplete = is_cut,
	};

	if (!is_named && !expected)
		dat_file_damage(
			salvage->file,
			"CPU %d: the data at offset %" PRIu64
			" is taken to be this CPU's; if this one had no events, it is a later one's",
			cpu.id, cpu.data.offset);
	if (is_cut)
		dat_file_damage(salvage->file, "CPU %d: the file is cut short at offset %" PRIu64,
				cpu.id, salvage->end);
	salvage->next_id = cpu.id + 1;
	return buffer_add_cpu(salvage->file, salvage->buffer, cpu, err);
}

/* If the file does not say how many CPUs there were, one more stands for them. */
static int missing_cpus_add(struct salvage *salvage, struct error *err)
{
	struct dat_file *file = salvage->file;
	const int end = file->n_cpus ? file->n_cpus : MIN(salvage->next_id + 1, DAT_MAX_CPUS);
	int status = 0, first = UNNAMED;

	for (; salvage->next_id < end && !status; salvage->next_id++) {
		const struct cpu_stats *expected = next_expected(salvage);
		const struct dat_cpu cpu = {.id = salvage->next_id, .incomplete = true};

		if (salvage->expected->len && (!expected || expected->id != cpu.id))
			continue;
		first = first == UNNAMED ? cpu.id : first;
		status = buffer_add_cpu(file, salvage->buffer, cpu, err);
	}
	if (first != UNNAMED)
		dat_file_damage(file,
				"CPU %d and later: the file is cut short at offset %" PRIu64
				", before any data that they had",
				first, salvage->end);
	return status;
}

int buffer_salvage(struct dat_file *file, struct dat_buffer *buffer, struct dat_extent section,
		   bool whole, const struct buffer_stats *stats, struct error *err)
{
	struct salvage salvage = {file, buffer, stats->cpus, section.offset + section.size, 0};
	struct find (*const find_next)(const struct salvage *, uint64_t) =
		section.compressed ? find_chunks : find_pages;
	struct find find = find_next(&salvage, section.offset);

	while (find.data.size && salvage.next_id < DAT_MAX_CPUS) {
		const uint64_t end = find.data.offset + find.data.size;
		const bool may_go_on = section.compressed || end == salvage.end;
		const int status =
			cpu_add(&salvage, &find, !whole && !find.is_whole && may_go_on, err);

		if (status)
			return status;
		find = find_next(&salvage, end);
	}
	return whole ? 0 : missing_cpus_add(&salvage, err);
}
