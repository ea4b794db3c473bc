// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/huge_pages.h"

#include <glib.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGES_AHEAD 2
/* A thread's heap grows upwards for this many huge pages, and then goes on elsewhere. */
#define ARENA_PAGES 32
/* Arrays between these sizes come from the heap, and seldom alone. */
#define MIN_NOTEWORTHY (16 << 10)
#define MIN_OWN_MAPPING (128 << 10)

/* With the pages at both ends: realloc() has to copy a mapping of which only a part is advised. */
void huge_pages_advise(void *start, size_t size)
{
	const size_t lead = (uintptr_t)start % getpagesize();

	madvise((char *)start - lead, lead + size, MADV_HUGEPAGE);
}

void huge_pages_advise_after(void *object)
{
	static _Thread_local uintptr_t advised;
	const uintptr_t page = (uintptr_t)object / HUGE_PAGE_SIZE;

	if (page <= advised && advised - page < ARENA_PAGES)
		return;
	huge_pages_advise(object, (page + PAGES_AHEAD + 1) * HUGE_PAGE_SIZE - (uintptr_t)object);
	advised = page;
}

void *huge_realloc(void *array, size_t n, size_t size)
{
	array = g_realloc_n(array, n, size);
	if (n * size >= HUGE_PAGE_SIZE)
		huge_pages_advise(array, malloc_usable_size(array));
	else if (n * size >= MIN_NOTEWORTHY && n * size < MIN_OWN_MAPPING)
		huge_pages_advise_after(array);
	return array;
}
