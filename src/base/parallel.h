// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A loop on all cores. The caller works too and waits only for pieces that another thread has
 * begun, asleep. OpenMP's barriers spin and wait for every thread, which on a busy machine, as a
 * hypervisor is, makes a load ten times slower.
 */
#pragma once

#include <stddef.h>

typedef void (*parallel_step)(void *context, size_t index);

unsigned parallel_threads(void);

/*
 * Calls `work` for every index below `n`, on any thread. `in_order`, unless NULL, is called for
 * each index in turn, on the calling thread, once that index's work is done.
 */
void parallel_for(size_t n, parallel_step work, parallel_step in_order, void *context);

/* The same in two halves, between which the caller can do something else. */
struct parallel_loop;
struct parallel_loop *parallel_begin(size_t n, parallel_step work, void *context);
void parallel_finish(struct parallel_loop *loop, parallel_step in_order);
