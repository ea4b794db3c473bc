// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A page fault for every 4 KiB costs more than filling them does. These hints make it one for every
 * 2 MiB. They may also fall on neighbouring memory, which then takes up to 2 MiB more.
 */
#pragma once

#include <stddef.h>

#define HUGE_PAGE_SIZE ((size_t)2 << 20)

/* For a range that has not been touched yet. */
void huge_pages_advise(void *start, size_t size);

/* For what this thread gets from malloc() next, if `object` has just come from the heap's top. */
void huge_pages_advise_after(void *object);

/* As g_realloc_n(), for an array that may be large. */
void *huge_realloc(void *array, size_t n, size_t size);

#define huge_new(type, n) ((type *)huge_realloc(NULL, n, sizeof(type)))
