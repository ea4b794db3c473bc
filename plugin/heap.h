// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * libkshark frees each entry by itself, so each must come from malloc(). What that costs is not
 * malloc() but the kernel: a system call and a page fault for every 85 entries. These hints make it
 * one for every 40,000, and change nothing else.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define HUGE_PAGE_BITS 21

void heap_bulk_begin(void);
void heap_bulk_end(void);

/* Asks for huge pages in a range that has not been touched yet. */
void heap_advise(void *start, size_t size);

/* malloc() for one of very many. `last_page` is the caller's to keep, and starts as 0. */
static inline void *heap_bulk_alloc(size_t size, uintptr_t *last_page)
{
	char *memory = malloc(size);
	const uintptr_t page = (uintptr_t)memory >> HUGE_PAGE_BITS;

	if (memory && page != *last_page) {
		*last_page = page;
		heap_advise(memory, (size_t)2 << HUGE_PAGE_BITS);
	}
	return memory;
}
