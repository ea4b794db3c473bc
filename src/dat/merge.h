// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads any number of buffers as one stream in time order, a batch at a time, so that memory
 * does not grow with the files. Equal times come by source, then by CPU.
 */
#pragma once

#include "dat/block.h"

struct dat_batch {
	const struct dat_event *const *events;
	size_t n_events;
};

struct dat_merge;

/* The sources must outlive the merge. */
struct dat_merge *dat_merge_new(const struct dat_source *sources, size_t n_sources);
void dat_merge_free(struct dat_merge *merge);

/* False at the end. A batch is never empty, and is valid until the next call. */
bool dat_merge_next(struct dat_merge *merge, struct dat_batch *batch);

/* How much has been read, from 0 to 1. */
double dat_merge_progress(const struct dat_merge *merge);

/* The part of a batch with times in [from, to]. */
struct dat_batch dat_batch_clip(struct dat_batch batch, int64_t from, int64_t to);
