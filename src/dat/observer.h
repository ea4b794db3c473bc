// SPDX-License-Identifier: LGPL-2.1-or-later
/* Work that rides along on a merge, done while the events are still in the cache of a core. */
#pragma once

#include "dat/block.h"

struct dat_batch {
	const struct dat_event *const *events;
	size_t n_events;
};

/* Any of the functions may be NULL. */
struct dat_observer {
	void *context;
	/* Lets the merge skip blocks outside its range after all. */
	bool needs_only_range;

	/*
	 * Every block, whatever the merge's range, on the thread that decoded it. Its times may yet
	 * be raised to those of the block before it.
	 */
	void (*inspect)(void *context, const struct dat_run *run);
	/* Every block again, on the calling thread, each CPU's in order. */
	void (*follow)(void *context, const struct dat_run *run);
	/* Every batch, as an array of struct dat_span, on the calling thread. */
	void (*take)(void *context, const GArray *spans);
	/* After each `take`, while other threads decode the next blocks. Its events still stand. */
	void (*digest)(void *context);

	/* Before a batch is sorted. */
	void (*begin)(void *context, size_t n_events, size_t n_slices);
	/* Each slice of it, which may be empty, on the thread that sorted it. */
	void (*work)(void *context, size_t index, struct dat_batch slice, size_t position);
	/* Each slice again, on the calling thread, in order. `position` is its place in the batch.
	 */
	void (*in_order)(void *context, size_t index, struct dat_batch slice, size_t position);
};

#define dat_observers_call(observers, function, ...)                                               \
	do {                                                                                       \
		for (guint i_ = 0; (observers) && i_ < (observers)->len; i_++) {                   \
			const struct dat_observer *observer_ =                                     \
				&g_array_index(observers, struct dat_observer, i_);                \
			if (observer_->function)                                                   \
				observer_->function(observer_->context, ##__VA_ARGS__);            \
		}                                                                                  \
	} while (0)
