// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The clock of a copy. We and stock readers take the same options differently, so it is worked out
 * for each; usually the two come out the same.
 */
#pragma once

#include "session/pass.h"

struct retiming {
	/* From stored times to the timeline. Their first shifts, if any, are the two below. */
	struct clock_map own, stock;
	struct clock_shift own_shift;
	struct clock_shift stock_shift; /* empty if `own_shift` serves */

	/* The most by which an event's time differs from the applied one; or RETIMING_NONSENSE. */
	int64_t own_error, stock_error;
};

#define RETIMING_NONSENSE INT64_MAX

/* Stock readers round differently, so they are not asked to come closer than this. */
#define RETIMING_TOLERANCE 1

/*
 * `host` is the retiming of the machine's host, or NULL for a machine that does not follow one. It
 * must outlive the result, which must not be moved. Needs the machine's census. False if cancelled.
 */
bool retiming_find(struct retiming *retiming, const struct session *session,
		   struct machine *machine, const struct retiming *host,
		   const struct progress *progress);

void retiming_clear(struct retiming *retiming);
