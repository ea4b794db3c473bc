// SPDX-License-Identifier: LGPL-2.1-or-later
/* A stretch of time through which one steady clock fits every gap, and the evidence for it. */
#pragma once

#include "clock/tracker.h"

/*
 * The evidence at which a clock is accepted. A wrong clock has to pass without a conflict where
 * each of its decoys has this many; by chance, that happens about once in e to this power.
 */
#define FULL_EVIDENCE 30

/* A run that fewer gaps have narrowed is not worth a second look. */
#define MIN_BITES 10

struct stretch {
	GArray *trail;	   /* struct fix: its bites, by host time; not empty */
	struct fix centre; /* far from both ends, so its rates can be trusted */
	double wander;
	/* The far end of the gap that stopped it; infinite if the data ran out. */
	double conflict[N_DIRECTIONS];
};

/*
 * Locks on by running `track` forward, then runs back as far as the clock fits. False, with nothing
 * to clear, if too few gaps had a say. `track` is left where the forward run stopped.
 */
bool stretch_follow(struct stretch *stretch, struct course *course, struct track *track);
void stretch_clear(struct stretch *stretch);

/*
 * No conflict proves nothing: all gaps fit in one long silence, and a periodic tick fits at every
 * period. So this tracks decoys, the same clock slipped by whole wake-ups, and returns the fewest
 * conflicts that any of them meets, up to `enough`.
 */
unsigned stretch_evidence(const struct stretch *stretch, struct course *course, unsigned enough);

/* The last fix at or before a host time, or else the first. */
const struct fix *stretch_fix_at(const struct stretch *stretch, double time);

static inline const struct fix *stretch_first(const struct stretch *stretch)
{
	return &g_array_index(stretch->trail, struct fix, 0);
}

static inline const struct fix *stretch_last(const struct stretch *stretch)
{
	return stretch_first(stretch) + stretch->trail->len - 1;
}
