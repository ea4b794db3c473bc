// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Reads any number of buffers as one stream in time order, a batch at a time, so that memory
 * does not grow with the files. Equal times come by source, then by CPU.
 */
#pragma once

#include "dat/sort.h"

/* One CPU's events are missing between these two times, which can be INT64_MIN and INT64_MAX. */
struct dat_loss {
	int cpu;
	int64_t from, until;
};

struct dat_merge;

/* The sources must outlive the merge. */
struct dat_merge *dat_merge_new(const struct dat_source *sources, size_t n_sources);
void dat_merge_free(struct dat_merge *merge);

/* Batches then hold only the events with times in [from, to], and the rest is not read. */
void dat_merge_set_range(struct dat_merge *merge, int64_t from, int64_t to);

void dat_merge_add_observer(struct dat_merge *merge, const struct dat_observer *observer);

/* False at the end. A batch is never empty, and is valid until the next call. */
bool dat_merge_next(struct dat_merge *merge, struct dat_batch *batch);

/* As above, but leaves the events as they are: an array of struct dat_span. NULL at the end. */
const GArray *dat_merge_next_unsorted(struct dat_merge *merge);

/* All events before this time have been decoded. */
int64_t dat_merge_horizon(const struct dat_merge *merge);

/* How much has been read, from 0 to 1. */
double dat_merge_progress(const struct dat_merge *merge);

/* After a batch, a guess at how many events will have been decoded in the end; 0 if the range ends
 * early. */
size_t dat_merge_expected_events(const struct dat_merge *merge);

/* An array of struct dat_loss by rising `from`; complete up to the end of the latest batch. */
const GArray *dat_merge_losses(const struct dat_merge *merge);
