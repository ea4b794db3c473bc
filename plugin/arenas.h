// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * malloc() reserves 64 MB of addresses for each thread. That is free, unless ulimit counts
 * addresses: then it can take all that the rows were meant to have.
 */
#pragma once

#include <malloc.h>
#include <stdbool.h>
#include <sys/resource.h>

static inline bool addresses_are_limited(void)
{
	struct rlimit all, data;

	return !getrlimit(RLIMIT_AS, &all) && !getrlimit(RLIMIT_DATA, &data) &&
	       (all.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY);
}

/* The sooner the better: arenas that exist stay. */
static inline void arenas_share_if_limited(void)
{
	if (addresses_are_limited())
		mallopt(M_ARENA_MAX, 1);
}
