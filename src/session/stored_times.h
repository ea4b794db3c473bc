// SPDX-License-Identifier: LGPL-2.1-or-later
/* The times of all of a machine's events, by CPU, as its file has them. */
#pragma once

#include "base/vector.h"
#include "session/pass.h"

struct stored_times {
	VECTOR(int64_t) times; /* they never fall */
};

/*
 * Fills one empty element for each of the file's CPUs. `rider` and `progress` may be NULL. False if
 * it was cancelled.
 */
bool stored_times_read(struct stored_times *by_cpu, const struct machine *machine,
		       const struct dat_observer *rider, const struct progress *progress);
