// SPDX-License-Identifier: LGPL-2.1-or-later
/* The methods by which libkshark loads one of our streams. */
#pragma once

#include "kshark.h"

/* Never fails: in an append, KernelShark would free rows that are still in use. */
ssize_t load_entries(struct kshark_data_stream *ks, struct kshark_context *context,
		     struct kshark_entry ***rows);

ssize_t load_matrix(struct kshark_data_stream *ks, struct kshark_context *context,
		    int16_t **event_ids, int16_t **cpus, int32_t **pids, int64_t **offsets,
		    int64_t **times);
