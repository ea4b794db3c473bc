// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds where each block of a CPU lies. */
#include <inttypes.h>
#include <zstd.h>

#include "base/array.h"
#include "dat/block.h"

/* Plain data is read in pieces that stay in a core's cache while they are decoded. */
#define PLAIN_BLOCK_SIZE 65536
/* A block of fewer pages cannot vouch for their times without reading its neighbours. */
#define PLAIN_BLOCK_PAGES 4
#define CHUNK_HEADER_SIZE 8
/* With the first word of the packed data, by which a chunk can be told from anything else. */
#define CHUNK_START_SIZE (CHUNK_HEADER_SIZE + sizeof(uint32_t))
#define ZLIB_METHOD_MASK 0x8f
#define ZLIB_METHOD_DEFLATE 8
#define ZLIB_CHECK_DIVISOR 31
/* A chunk of every CPU is in memory at once. Stock chunks hold 10 pages, and start on a page. */
#define CHUNK_BYTES_PER_FILE_BYTE 12
#define CHUNK_BYTES_OF_ANY_FILE (16 << 20)
#define CHUNK_BYTES_OF_ANY_CPU (16 << 10)
/* Ten pages of 64 KiB that are nearly empty can pack to almost nothing. */
#define SMALL_CHUNK_SIZE (1 << 20)
#define LARGE_CHUNK_EXPANSION 256

/* Adds the stand-in for what cannot be read, unless the last block is one. */
static void add_gap(struct dat_cpu *cpu)
{
	GArray *blocks = cpu->blocks;

	if (!blocks->len || g_array_index(blocks, struct dat_block, blocks->len - 1).size)
		g_array_set_size(blocks, blocks->len + 1);
}

static void add_damage(struct dat_file *file, struct dat_cpu *cpu, const struct error *err)
{
	dat_file_damage(file, "CPU %d: %s", cpu->id, err->text);
	add_gap(cpu);
}

static void add_cut(struct dat_file *file, struct dat_cpu *cpu)
{
	dat_file_damage(file, "CPU %d: the file is cut short at offset %" PRIu64, cpu->id,
			file->size);
	add_gap(cpu);
}

static void index_plain(struct dat_file *file, uint32_t page_size, struct dat_cpu *cpu)
{
	const uint32_t fewest = CLAMP(DAT_MAX_PAGE_SIZE / page_size, 1, PLAIN_BLOCK_PAGES);
	const uint64_t step = MAX(PLAIN_BLOCK_SIZE / page_size, fewest) * (uint64_t)page_size;
	const uint64_t present = dat_file_holds(file, cpu->data.offset, cpu->data.size);

	for (uint64_t done = 0; done < present; done += step) {
		const struct dat_block block = {.offset = cpu->data.offset + done,
						.size = MIN(step, present - done)};

		g_array_append_val(cpu->blocks, block);
	}
	if (present < cpu->data.size)
		add_cut(file, cpu);
}

static bool has_magic(const struct dat_file *file, const uint8_t *packed)
{
	if (file->compression == DAT_COMPRESSION_ZSTD)
		return load_uint(packed, sizeof(uint32_t), false) == ZSTD_MAGICNUMBER;
	return (*packed & ZLIB_METHOD_MASK) == ZLIB_METHOD_DEFLATE &&
	       !(load_uint(packed, sizeof(uint16_t), true) % ZLIB_CHECK_DIVISOR);
}

static struct dat_block chunk_parse(const struct dat_file *file, const uint8_t *start,
				    uint64_t offset)
{
	return (struct dat_block){
		.offset = offset + CHUNK_HEADER_SIZE,
		.packed_size = load_uint(start, sizeof(uint32_t), file->big_endian),
		.size = load_uint(start + sizeof(uint32_t), sizeof(uint32_t), file->big_endian),
	};
}

int dat_chunk_read(const struct dat_file *file, uint64_t offset, struct dat_block *chunk,
		   struct error *err)
{
	uint8_t start[CHUNK_START_SIZE];
	const int status = dat_file_read(file, offset, start, sizeof(start), err);

	if (status)
		return status;
	*chunk = chunk_parse(file, start, offset);
	if (!chunk->packed_size || !chunk->size || !has_magic(file, start + CHUNK_HEADER_SIZE))
		return error_set(err, -EBADMSG, "the chunk at offset %" PRIu64 " is corrupt",
				 offset);
	if (MAX(chunk->size, chunk->packed_size) > DAT_MAX_CHUNK_SIZE)
		return error_set(err, -EBADMSG,
				 "the chunk at offset %" PRIu64 " claims %u bytes; the limit is %d",
				 offset, MAX(chunk->size, chunk->packed_size), DAT_MAX_CHUNK_SIZE);
	return 0;
}

/* Stricter than dat_chunk_read(), as it is tried at every byte. */
static bool is_chunk_start(const uint8_t *bytes, const void *context)
{
	const struct dat_file *file = context;

	if (!has_magic(file, bytes + CHUNK_HEADER_SIZE))
		return false;

	const struct dat_block chunk = chunk_parse(file, bytes, 0);

	return chunk.size && chunk.size <= DAT_MAX_CHUNK_SIZE && !(chunk.size % file->page_size) &&
	       chunk.packed_size && chunk.packed_size < 2 * chunk.size;
}

uint64_t dat_chunk_search(const struct dat_file *file, uint64_t from, uint64_t until)
{
	return dat_file_search(file, from, until, CHUNK_START_SIZE, is_chunk_start, file);
}

/* How large one CPU's chunks may be. */
static uint64_t chunk_share(const struct dat_file *file)
{
	const uint64_t n = MAX(file->n_extents, 1);
	const uint64_t share =
		(CHUNK_BYTES_OF_ANY_FILE + file->size * CHUNK_BYTES_PER_FILE_BYTE) / n;

	return n <= DAT_MAX_CPUS ? MAX(share, CHUNK_BYTES_OF_ANY_CPU) : share;
}

struct chunk_walk {
	struct dat_file *file;
	struct dat_cpu *cpu;
	uint64_t offset;
	uint64_t end;	/* as the table has it */
	uint64_t limit; /* if the count of chunks shows that the table is wrong */
	uint64_t largest, allowance;
};

/* Packed data can claim far more than memory holds, or than anyone would wait for. */
static int check_expansion(struct chunk_walk *walk, const struct dat_block *chunk,
			   struct error *err)
{
	const bool is_small = chunk->size <= SMALL_CHUNK_SIZE;
	const uint64_t earned =
		is_small ? chunk->size : (uint64_t)chunk->packed_size * LARGE_CHUNK_EXPANSION;
	const uint64_t most = MIN(walk->largest, walk->allowance + earned);

	if (chunk->size > most)
		return error_set(err, -E2BIG,
				 "the chunk at offset %" PRIu64
				 " claims %u bytes; the limit for it is %" PRIu64,
				 walk->offset, chunk->size, most);
	walk->allowance += earned - chunk->size;
	return 0;
}

/* The fault can lie in the packed size of the chunk before, so the search starts inside that. */
static void resynchronise(struct chunk_walk *walk)
{
	GArray *blocks = walk->cpu->blocks;
	struct dat_block *before =
		blocks->len ? &g_array_index(blocks, struct dat_block, blocks->len - 1) : NULL;
	const uint64_t from = before && before->size ? before->offset : walk->offset;
	const uint64_t end = MIN(walk->end, walk->file->size);
	const uint64_t found = dat_chunk_search(walk->file, from + 1, end);

	if (found < walk->offset && before) {
		before->packed_size = found - before->offset;
		walk->offset = found;
	} else {
		walk->offset = found == walk->offset ? dat_chunk_search(walk->file, found + 1, end)
						     : found;
	}
}

/* Returns whether all went well. */
static bool chunks_walk(struct chunk_walk *walk, uint32_t count)
{
	struct dat_file *file = walk->file;
	struct dat_cpu *cpu = walk->cpu;
	bool sound = true;

	while (walk->offset + CHUNK_START_SIZE <=
	       (sound && cpu->blocks->len < count ? walk->limit : MIN(walk->end, file->size))) {
		struct dat_block chunk = {0};
		struct error err;
		int status = dat_chunk_read(file, walk->offset, &chunk, &err);

		if (!status && chunk.offset + chunk.packed_size > walk->limit)
			status = error_set(&err, -EBADMSG,
					   "the chunk at offset %" PRIu64 " is cut short",
					   walk->offset);
		if (!status)
			status = check_expansion(walk, &chunk, &err);
		if (!status) {
			g_array_append_val(cpu->blocks, chunk);
			walk->offset = chunk.offset + chunk.packed_size;
			continue;
		}
		if (status == -E2BIG)
			walk->offset = chunk.offset + chunk.packed_size;
		else
			resynchronise(walk);
		add_damage(file, cpu, &err);
		sound = false;
	}
	return sound;
}

static void index_chunks(struct dat_file *file, struct dat_cpu *cpu)
{
	const uint64_t share = chunk_share(file);
	uint8_t bytes[DAT_CHUNK_COUNT_SIZE];
	struct error err;

	if (dat_file_read(file, cpu->data.offset, bytes, sizeof(bytes), &err)) {
		add_damage(file, cpu, &err);
		return;
	}

	const uint32_t count = load_uint(bytes, sizeof(bytes), file->big_endian);
	/* Older recorders leave the count out of the size, so allow for it. */
	struct chunk_walk walk = {
		.file = file,
		.cpu = cpu,
		.offset = cpu->data.offset + sizeof(bytes),
		.end = cpu->data.offset + sizeof(bytes) + MIN(cpu->data.size, file->size),
		.largest = share,
		.allowance = share,
	};

	walk.limit = MIN(MAX(walk.end, cpu->limit), file->size);
	if (!chunks_walk(&walk, count) || cpu->incomplete || cpu->blocks->len == count)
		return;
	dat_file_damage(file,
			"CPU %d: the count at offset %" PRIu64 " says %u chunks, but there are %u",
			cpu->id, cpu->data.offset, count, cpu->blocks->len);
	if (walk.end > file->size + sizeof(bytes))
		add_cut(file, cpu);
	else if (cpu->blocks->len < count && walk.offset + sizeof(bytes) < walk.end)
		add_gap(cpu);
}

void dat_cpu_index(struct dat_file *file, const struct dat_buffer *buffer, struct dat_cpu *cpu)
{
	if (cpu->blocks)
		return;
	cpu->blocks = g_array_new(FALSE, TRUE, sizeof(struct dat_block));
	if (cpu->data.compressed && cpu->data.size)
		index_chunks(file, cpu);
	else
		index_plain(file, buffer->page_size, cpu);
	if (cpu->incomplete)
		add_gap(cpu);
}

/* Spares a healthy file the listing of its blocks. */
static bool starts_well(const struct dat_file *file, const struct dat_buffer *buffer,
			const struct dat_cpu *cpu)
{
	struct dat_block chunk;
	struct error err;

	if (dat_file_holds(file, cpu->data.offset, cpu->data.size) < MAX(cpu->data.size, 1))
		return false;
	return !cpu->data.compressed ||
	       (!cpu->incomplete &&
		!dat_chunk_read(file, cpu->data.offset + DAT_CHUNK_COUNT_SIZE, &chunk, &err) &&
		chunk.size <= MIN((uint64_t)buffer->page_size * CHUNK_BYTES_PER_FILE_BYTE,
				  chunk_share(file)));
}

bool dat_file_has_pages(struct dat_file *file)
{
	ptr_array_for_each(const struct dat_buffer, buffer, file->buffers)
		array_for_each(struct dat_cpu, cpu, buffer->cpus) {
			if (starts_well(file, buffer, cpu))
				return true;
			dat_cpu_index(file, buffer, cpu);
			array_for_each(const struct dat_block, block, cpu->blocks)
				if (block->size)
					return true;
		}
	return false;
}
