// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Guests of one host, each on a core of its own. That has none of the waits and cache misses of
 * sharing the blocks of one guest, which are most of a small one's time.
 */
#pragma once

#include "session/pass.h"

/* What is to be done for one guest. It must touch no other. */
typedef void (*sibling_step)(void *context, struct machine *guest, const struct progress *progress);

/* Reorders the array of struct machine. Only the calling thread reports. False if it was cancelled.
 */
bool siblings_for_each(GPtrArray *guests, sibling_step step, void *context,
		       const struct progress *progress);
