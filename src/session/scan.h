// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The one pass over a machine's events that all else builds on: it counts them and learns the
 * tasks. It can ride along on a merge of all the machine's events that is made anyway.
 */
#pragma once

#include "session/session.h"

struct scan;

/* End it once the merge has reached its end. */
struct scan *scan_begin(const struct session *session, struct machine *machine,
			struct dat_merge *merge);
void scan_end(struct scan *scan);

/* Told now and then how much of a machine has been read, from 0 to 1. */
typedef void (*scan_progress)(const struct machine *machine, double fraction);

/* Makes the pass by itself, unless it has been made. `progress` may be NULL. */
void machine_scan(const struct session *session, struct machine *machine, scan_progress progress);
