// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * libkshark frees each entry by itself, so each must come from malloc(). What that costs is not
 * malloc() but the kernel: a system call and a page fault for every 85 entries. These hints make it
 * one for every 40,000, and change nothing else.
 */
#pragma once

#include <stddef.h>

/* A thread that first allocates outside these grows its heap by a system call for each page. */
void heap_bulk_begin(void);
/* Keeps what was freed, for the next stream. */
void heap_bulk_pause(void);
void heap_bulk_end(void);

/* Fills `objects` with `n` results of malloc(size). */
void heap_bulk_alloc(void **objects, size_t n, size_t size);

/* Leaves room with huge pages at the top of the heap, for an array that libkshark is about to make.
 */
void heap_expect(size_t size);
