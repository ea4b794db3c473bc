// SPDX-License-Identifier: LGPL-2.1-or-later
#include "heap.h"

#include <malloc.h>
#include <sys/mman.h>

#define HUGE_PAGE_SIZE ((size_t)1 << HUGE_PAGE_BITS)
/* The size of one heap of a thread's arena, and glibc's default. */
#define BULK_TOP_PAD (64 << 20)
#define DEFAULT_TOP_PAD (128 << 10)

void heap_bulk_begin(void)
{
	mallopt(M_TOP_PAD, BULK_TOP_PAD);
}

void heap_bulk_end(void)
{
	mallopt(M_TOP_PAD, DEFAULT_TOP_PAD);
}

void heap_advise(void *start, size_t size)
{
	const size_t lead = -(uintptr_t)start % HUGE_PAGE_SIZE;

	if (size >= lead + HUGE_PAGE_SIZE)
		madvise((char *)start + lead, (size - lead) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE,
			MADV_HUGEPAGE);
}
