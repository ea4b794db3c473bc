// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The events within the exits that have a handling time. An event takes its time stamp midway, so
 * that time holds the end of kvm_exit's cost and the start of kvm_entry's: the two count as one.
 */
#pragma once

#include "overhead/tally.h"
#include "vm/exits.h"

struct exit_tally;

/* With the vCPUs and the grouping of an exit_index. `tally` must outlive it. */
struct exit_tally *exit_tally_new(const struct tally *tally, const GPtrArray *vcpus,
				  unsigned grouping);
void exit_tally_free(struct exit_tally *exits);

/* Counts for each of `groups`, which are any of those of that range. Free with g_free(). */
struct event_counts *exit_tally_between(const struct exit_tally *exits, const GArray *groups,
					struct time_range range);
