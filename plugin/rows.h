// SPDX-License-Identifier: LGPL-2.1-or-later
/* Turns one buffer's events into KernelShark's entries. */
#pragma once

#include "dat/formats.h"
#include "dat/merge.h"
#include "kshark.h"

/*
 * Reads the merge to its end. Each entry passes through the stream's time offset, plugins and
 * filters; the stream learns its tasks and idle CPUs.
 */
size_t rows_make(struct kshark_data_stream *ks, struct dat_merge *merge,
		 struct dat_formats *formats, struct kshark_entry ***rows);

/* An entry's event id is 16 bits with a sign, and negative ones have other meanings. */
static inline int16_t entry_event_id(const struct dat_event *event)
{
	return (int16_t)(event->id == DAT_EVENT_LOST ? KS_EVENT_OVERFLOW
						     : MIN(event->id, INT16_MAX));
}
