// SPDX-License-Identifier: LGPL-2.1-or-later
/* Builds ring-buffer pages by hand, and presents them as a buffer of a trace file. */
#pragma once

#include "dat/block.h"

#define RING_PAGE_SIZE 512
#define RING_DELTA_BITS 27
#define RING_LOST (1U << 31)
#define RING_LOST_STORED (1U << 30)

enum ring_record {
	RING_LONG_EVENT = 0,
	RING_MAX_SHORT_EVENT = 28,
	RING_PADDING = 29,
	RING_TIME_EXTEND = 30,
	RING_TIME_STAMP = 31,
};

struct ring {
	struct dat_file file;
	struct dat_buffer buffer;
	struct dat_source source;
	GByteArray *bytes;
	size_t page_start, cpu_start;
};

struct ring *ring_new(bool big_endian, int long_size);
void ring_free(struct ring *ring);

void ring_put(struct ring *ring, uint64_t value, int size);
void ring_put_header(struct ring *ring, uint32_t type, uint32_t delta);

/* An event of `size` bytes, a multiple of 4, in the short form if that can hold it. */
void ring_put_event(struct ring *ring, uint32_t delta, uint16_t id, int32_t pid, uint32_t size);

void ring_begin_page(struct ring *ring, uint64_t time);

/* The bytes of records in the page so far. */
uint32_t ring_page_length(const struct ring *ring);

/* Stores `commit` as it is given, and fills the rest of the page with zeros. */
void ring_end_page(struct ring *ring, uint64_t commit);

/* Gives the bytes since the last call to a CPU, and makes them readable through `source`. */
struct dat_cpu *ring_end_cpu(struct ring *ring, int id);
