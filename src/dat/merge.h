// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads any number of buffers as one stream in time order, a batch at a time, so that memory
 * does not grow with the files. Equal times come by source, then by CPU.
 */
#pragma once

#include "dat/sort.h"

struct dat_merge;

/* The sources must outlive the merge. */
struct dat_merge *dat_merge_new(const struct dat_source *sources, size_t n_sources);
void dat_merge_free(struct dat_merge *merge);

/* Batches then hold only the events with times in [from, to]. */
void dat_merge_set_range(struct dat_merge *merge, int64_t from, int64_t to);

/*
 * For work that needs no order. `inspect` sees every block just after it is decoded, on that
 * thread, whatever the range. Its times may yet be raised to those of the block before it.
 */
void dat_merge_set_inspector(struct dat_merge *merge,
			     void (*inspect)(void *context, const struct dat_run *run),
			     void *context);

void dat_merge_set_visitor(struct dat_merge *merge, const struct dat_slice_visitor *visitor);

/* False at the end. A batch is never empty, and is valid until the next call. */
bool dat_merge_next(struct dat_merge *merge, struct dat_batch *batch);

/* As above, but leaves the events as they are: an array of struct dat_span. NULL at the end. */
const GArray *dat_merge_next_unsorted(struct dat_merge *merge);

/* How much has been read, from 0 to 1. */
double dat_merge_progress(const struct dat_merge *merge);
