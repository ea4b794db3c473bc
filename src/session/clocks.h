// SPDX-License-Identifier: LGPL-2.1-or-later
/* The maps from a machine's stored times to the timeline. */
#pragma once

#include "session/session.h"

/* How far the machine's own times are corrected. Its hosts' follow the session's mode. */
enum own_clock {
	OWN_RAW,
	OWN_RECORDED,
	OWN_NOMINAL, /* what a correction starts from */
	OWN_REFINED,
};

/* Without the machine's own OFFSET option, which is the user's wish and no part of the alignment.
 */
struct clock_map machine_own_clock(const struct session *session, const struct machine *machine,
				   enum own_clock own);

/* Of a trace clock, by its name. */
bool clock_counts_ticks(const char *clock);

/* What the session's mode asks for. */
enum own_clock session_own_clock(const struct session *session);

/* Sets a machine's clock, and drops what was learned under another. Its hosts' come first. */
void machine_set_clock(const struct session *session, struct machine *machine);
