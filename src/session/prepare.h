// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The pipeline that the command and the plugin share: hosts are read, guests are checked against
 * them and aligned, and then whatever else is wanted is learned on the final clocks.
 */
#pragma once

#include "session/pass.h"

/*
 * Does all that must come before a pass over the machine, and returns the wants left for that pass.
 * Any `progress` may be NULL.
 */
unsigned machine_prepare(struct session *session, struct machine *machine, unsigned wants,
			 const struct progress *progress);

/* Meets the wants, in as few passes as it can. False if it was cancelled. */
bool machine_read(struct session *session, struct machine *machine, unsigned wants,
		  const struct progress *progress);

/* As above, for every machine. Each is asked only what applies to it. */
bool session_read(struct session *session, unsigned wants, const struct progress *progress);

/* The wants that apply to a machine: a host's guests need its gaps, and only a guest has timelines.
 */
unsigned machine_wants(const struct session *session, const struct machine *machine,
		       unsigned wants);
