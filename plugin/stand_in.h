// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * KernelShark's plugins and filters need a libtracecmd handle, but libtracecmd cannot read every
 * file, and unpacks all data as it opens one. It gets a header with no data instead.
 */
#pragma once

#include "kshark.h"
#include "session/machine.h"

/* Makes `ks` a TEP stream that has the machine's formats, for one of its buffers. */
int stand_in_open(struct kshark_data_stream *ks, struct machine *machine, guint buffer,
		  struct error *err);
