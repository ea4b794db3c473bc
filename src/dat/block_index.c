// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds where each block of a CPU lies. */
#include <inttypes.h>

#include "base/array.h"
#include "dat/block.h"

/* Plain data is read in pieces that stay in a core's cache while they are decoded. */
#define PLAIN_BLOCK_SIZE 65536
#define CHUNK_COUNT_SIZE 4
#define CHUNK_HEADER_SIZE 8

static int index_plain(const struct dat_file *file, uint32_t page_size, struct dat_cpu *cpu,
		       struct error *err)
{
	const uint64_t step = MAX(PLAIN_BLOCK_SIZE / page_size, 1) * (uint64_t)page_size;
	const uint64_t present =
		MIN(cpu->data.size, file->size - MIN(cpu->data.offset, file->size));

	for (uint64_t done = 0; done < present; done += step) {
		const struct dat_block block = {.offset = cpu->data.offset + done,
						.size = MIN(step, present - done)};

		g_array_append_val(cpu->blocks, block);
	}
	if (present < cpu->data.size)
		return error_set(err, -EBADMSG,
				 "the file is cut short: %" PRIu64
				 " bytes are missing at offset %" PRIu64,
				 cpu->data.size - present, cpu->data.offset + present);
	return 0;
}

static int index_chunks(const struct dat_file *file, struct dat_cpu *cpu, struct error *err)
{
	uint8_t header[CHUNK_HEADER_SIZE];

	if (dat_file_read(file, cpu->data.offset, header, CHUNK_COUNT_SIZE, err))
		return -EBADMSG;

	/* Older recorders leave the count out of the size, so allow for it. */
	uint64_t offset = cpu->data.offset + CHUNK_COUNT_SIZE;
	const uint64_t end = offset + MIN(cpu->data.size, file->size);

	for (uint32_t n = load_uint(header, CHUNK_COUNT_SIZE, file->big_endian); n; n--) {
		struct cursor in = cursor_over(header, sizeof(header), file->big_endian);
		struct dat_block block = {.offset = offset + sizeof(header)};

		if (dat_file_read(file, offset, header, sizeof(header), err))
			return -EBADMSG;
		block.packed_size = cursor_u32(&in);
		block.size = cursor_u32(&in);
		if (!block.packed_size || !block.size || block.offset + block.packed_size > end ||
		    MAX(block.size, block.packed_size) > DAT_MAX_CHUNK_SIZE)
			return error_set(err, -EBADMSG,
					 "the chunk at offset %" PRIu64
					 " has impossible sizes (%u packed, %u plain)",
					 offset, block.packed_size, block.size);
		g_array_append_val(cpu->blocks, block);
		offset = block.offset + block.packed_size;
	}
	return 0;
}

void dat_cpu_index(struct dat_file *file, const struct dat_buffer *buffer, struct dat_cpu *cpu)
{
	struct error err;

	if (cpu->blocks)
		return;
	cpu->blocks = g_array_new(FALSE, TRUE, sizeof(struct dat_block));
	if (cpu->data.compressed ? index_chunks(file, cpu, &err)
				 : index_plain(file, buffer->page_size, cpu, &err)) {
		dat_file_damage(file, "CPU %d: %s", cpu->id, err.text);
		g_array_set_size(cpu->blocks, cpu->blocks->len + 1);
	}
}
