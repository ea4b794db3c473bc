// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * One pass over all of a machine's events, in which any of several things are learned. A caller
 * that reads the events anyway lets it ride along on its merge.
 */
#pragma once

#include "session/session.h"

enum want {
	WANT_CENSUS = 1 << 0,
	WANT_TIMELINES = 1 << 1,
	/* Of the machine as a host; each includes the one before. */
	WANT_GAPS = 1 << 2,
	WANT_STATES = 1 << 3,
	WANT_REASONS = 1 << 4,
	WANT_EXITS = 1 << 5,
	/* Of the machine as a guest. A pass only checks what was recorded. */
	WANT_ALIGNMENT = 1 << 6,
	WANT_MEASUREMENT = 1 << 7,
};

struct progress {
	/* Told now and then how much of a machine has been read, from 0 to 1. False cancels. */
	bool (*report)(void *context, const struct machine *machine, double fraction);
	void *context;
};

/* Those of the wants that the machine does not meet yet. */
unsigned machine_lacks(const struct machine *machine, unsigned wants);

struct pass;

struct pass *pass_begin(const struct session *session, struct machine *machine, unsigned wants,
			struct dat_merge *merge);

/* Once the merge has been read to its end. */
void pass_end(struct pass *pass);

/* Makes a pass by itself; it ends early if the check objects. False if it was cancelled. */
bool pass_run(const struct session *session, struct machine *machine, unsigned wants,
	      const struct progress *progress);
