// SPDX-License-Identifier: LGPL-2.1-or-later
/* Whether a session's events fit into memory as KernelShark's rows. */
#pragma once

#include "session/session.h"

/* An entry from malloc(), its place in two arrays, and what stock plugins keep of it. */
#define FOOTPRINT_ROW_BYTES 72
/* With the indexes of the window's list. */
#define FOOTPRINT_LISTED_ROW_BYTES 104

/*
 * Fails with -ENOMEM if the linked session needs more than is available. The error then gives a
 * --from and --to that would fit, if there are any.
 */
int footprint_check(const struct session *session, uint64_t available, unsigned row_bytes,
		    struct error *err);
