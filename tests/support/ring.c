// SPDX-License-Identifier: LGPL-2.1-or-later
#include "support/ring.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "support/unit.h"

#define WORD 4
#define TYPE_BITS 5
#define TIME_SIZE 8

struct ring *ring_new(bool big_endian, int long_size)
{
	struct ring *ring = g_new0(struct ring, 1);

	ring->file = (struct dat_file){
		.path = "ring",
		.fd = memfd_create("ring", MFD_CLOEXEC),
		.big_endian = big_endian,
		.long_size = long_size,
		.page_size = RING_PAGE_SIZE,
		.damage = g_ptr_array_new_with_free_func(g_free),
	};
	ring->buffer = (struct dat_buffer){
		.page_size = RING_PAGE_SIZE,
		.cpus = g_array_new(FALSE, FALSE, sizeof(struct dat_cpu)),
	};
	ring->source = (struct dat_source){&ring->file, &ring->buffer, &clock_map_identity, NULL};
	ring->bytes = g_byte_array_new();
	return ring;
}

void ring_free(struct ring *ring)
{
	array_for_each(struct dat_cpu, cpu, ring->buffer.cpus)
		g_clear_pointer(&cpu->blocks, g_array_unref);
	g_array_unref(ring->buffer.cpus);
	g_ptr_array_unref(ring->file.damage);
	g_byte_array_unref(ring->bytes);
	close(ring->file.fd);
	g_free(ring);
}

static void store(struct ring *ring, size_t at, uint64_t value, int size)
{
	for (int i = 0; i < size; i++, value >>= 8)
		ring->bytes->data[at + (ring->file.big_endian ? size - 1 - i : i)] = (uint8_t)value;
}

void ring_put(struct ring *ring, uint64_t value, int size)
{
	const guint at = ring->bytes->len;

	g_byte_array_set_size(ring->bytes, at + size);
	store(ring, at, value, size);
}

void ring_put_header(struct ring *ring, uint32_t type, uint32_t delta)
{
	const bool type_on_top = ring->file.big_endian;

	ring_put(ring, type_on_top ? type << RING_DELTA_BITS | delta : delta << TYPE_BITS | type,
		 WORD);
}

void ring_put_event(struct ring *ring, uint32_t delta, uint16_t id, int32_t pid, uint32_t size)
{
	if (size / WORD <= RING_MAX_SHORT_EVENT) {
		ring_put_header(ring, size / WORD, delta);
	} else {
		ring_put_header(ring, RING_LONG_EVENT, delta);
		ring_put(ring, size + WORD, WORD);
	}
	ring_put(ring, id, sizeof(id));
	ring_put(ring, 0, WORD - sizeof(id));
	ring_put(ring, (uint32_t)pid, sizeof(pid));
	ring_put(ring, 0, (int)size - 2 * WORD);
}

void ring_begin_page(struct ring *ring, uint64_t time)
{
	ring->page_start = ring->bytes->len;
	ring_put(ring, time, TIME_SIZE);
	ring_put(ring, 0, ring->file.long_size);
}

uint32_t ring_page_length(const struct ring *ring)
{
	return ring->bytes->len - ring->page_start - TIME_SIZE - ring->file.long_size;
}

void ring_end_page(struct ring *ring, uint64_t commit)
{
	const size_t used = ring->bytes->len - ring->page_start;

	assert_true(used <= RING_PAGE_SIZE);
	store(ring, ring->page_start + TIME_SIZE, commit, ring->file.long_size);
	ring_put(ring, 0, (int)(RING_PAGE_SIZE - used));
}

struct dat_cpu *ring_end_cpu(struct ring *ring, int id)
{
	const size_t start = ring->cpu_start, size = ring->bytes->len - start;
	const struct dat_cpu cpu = {.id = id, .data = {start, size, false}};
	struct stat status;

	assert_int_equal(write(ring->file.fd, ring->bytes->data + start, size), size);
	assert_int_equal(fstat(ring->file.fd, &status), 0);
	ring->file.modified = status.st_mtim;
	ring->file.size = ring->cpu_start = ring->bytes->len;
	ring->file.n_cpus = id + 1;
	g_array_append_val(ring->buffer.cpus, cpu);
	return &g_array_index(ring->buffer.cpus, struct dat_cpu, ring->buffer.cpus->len - 1);
}
