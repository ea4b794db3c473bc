// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A saved session's view and markers fit only the clock and range that it was saved with. It has no
 * place for a plugin's settings, but keeps all of a stream's calibration array, of which
 * KernelShark uses just the first value. Ours follow that one.
 */
#pragma once

#include "kshark.h"
#include "session/alignment.h"
#include "session/options.h"

void saved_store(struct kshark_data_stream *ks, const struct session_options *options,
		 const struct manual_alignment *manual);

/* Changes nothing if the calibration array carries no settings. */
void saved_restore(const int64_t *values, size_t n_values, struct session_options *options,
		   struct manual_alignment *manual);
