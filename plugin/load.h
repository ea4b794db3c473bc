// SPDX-License-Identifier: LGPL-2.1-or-later
/* Makes KernelShark's rows. */
#pragma once

#include "dat/block.h"
#include "kshark.h"

/* Never fails: in an append, KernelShark would free rows that are still in use. */
ssize_t load_entries(struct kshark_data_stream *ks, struct kshark_context *context,
		     struct kshark_entry ***rows);

ssize_t load_matrix(struct kshark_data_stream *ks, struct kshark_context *context,
		    int16_t **event_ids, int16_t **cpus, int32_t **pids, int64_t **offsets,
		    int64_t **times);

/* An entry's event id is 16 bits with a sign, and negative ones have other meanings. */
static inline int16_t entry_event_id(const struct dat_event *event)
{
	return (int16_t)(event->id == DAT_EVENT_LOST ? KS_EVENT_OVERFLOW
						     : MIN(event->id, INT16_MAX));
}
