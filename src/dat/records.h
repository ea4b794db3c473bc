// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds single events of one buffer again, by CPU and locator. For one thread at a time. */
#pragma once

#include "dat/block.h"

struct dat_records;

struct dat_records *dat_records_new(struct dat_file *file, struct dat_buffer *buffer);
void dat_records_free(struct dat_records *records);

/* NULL if there is no such event. Its time is as stored. Valid until the next call. */
const struct dat_event *dat_records_find(struct dat_records *records, int cpu, int64_t locator);

/* The next event on the same CPU, or NULL. Leaves `event` valid. */
const struct dat_event *dat_records_next(struct dat_records *records,
					 const struct dat_event *event);
