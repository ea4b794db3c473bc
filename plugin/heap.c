// SPDX-License-Identifier: LGPL-2.1-or-later
#include "heap.h"

#include <glib.h>
#include <malloc.h>
#include <stdint.h>

#include "base/huge_pages.h"
#include "base/parallel.h"

#define PREFETCH_DISTANCE 1024
/* The size of one heap of a thread's arena, and glibc's default. */
#define BULK_TOP_PAD (64 << 20)
#define DEFAULT_TOP_PAD (128 << 10)
#define DEFAULT_MMAP_MAX 65536

void heap_bulk_begin(void)
{
	mallopt(M_TOP_PAD, BULK_TOP_PAD);
}

void heap_bulk_pause(void)
{
	mallopt(M_TOP_PAD, DEFAULT_TOP_PAD);
}

void heap_bulk_end(void)
{
	heap_bulk_pause();
	malloc_trim(0);
}

void heap_bulk_alloc(void **objects, size_t n, size_t size)
{
	uintptr_t page = 0;

	for (size_t i = 0; i < n; i++) {
		char *object = objects[i] = malloc(size);

		if (!object)
			g_error("vmshark: out of memory");
		/* The heap grows upwards, and malloc() is about to write there. */
		__builtin_prefetch(object + PREFETCH_DISTANCE, 1);
		if ((uintptr_t)object / HUGE_PAGE_SIZE != page) {
			page = (uintptr_t)object / HUGE_PAGE_SIZE;
			huge_pages_advise_after(object);
		}
	}
}

static void page_touch(void *room, size_t index)
{
	((volatile char *)room)[index * HUGE_PAGE_SIZE] = 0;
}

void heap_expect(size_t size)
{
	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TOP_PAD, (int)MIN(size, INT_MAX));

	void *room = malloc(size);

	if (room) {
		huge_pages_advise(room, size);
		parallel_for(size / HUGE_PAGE_SIZE, page_touch, NULL, room);
	}
	free(room);
	mallopt(M_MMAP_MAX, DEFAULT_MMAP_MAX);
	mallopt(M_TOP_PAD, DEFAULT_TOP_PAD);
}
