// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Exits in groups, with their handling times: the time on a host CPU from the exit to the next
 * entry. Without scheduler events that is all of the time between the two, and unknown for a halt.
 */
#pragma once

#include "vm/vcpu.h"

/* Exits are always grouped by guest and reason, and by these too. */
enum exit_grouping {
	BY_VCPU = 1,
	BY_DETAIL = 2, /* MSR, port, MMIO address... */
	BY_TASK = 4,
	BY_FUNCTION = 8,
};

/* Bucket b of a histogram holds the times from 2^b to below 2^(b+1); bucket 0 also holds 0. */
#define HISTOGRAM_BUCKETS 63

struct exit_group {
	const struct vcpu *vcpu; /* one of the group's */
	const char *reason;
	const char *detail, *function; /* NULL if not known, or not grouped by */
	int32_t guest_pid;	       /* TASK_UNKNOWN likewise */
	uint64_t count;
	uint64_t n_timed; /* the figures below are of these: others touch an unknown time */
	int64_t total_ns, p50_ns, p99_ns, max_ns;
	int64_t asleep_ns, stolen_ns;
	uint64_t histogram[HISTOGRAM_BUCKETS];
};

/* The interned reason, detail and function that an exit's site has under that grouping. */
struct key exit_label(const struct vcpu *vcpu, uint32_t site_number, unsigned grouping);

/* Whether its handling time is known. */
static inline bool exit_is_timed(const struct vm_exit *exit, unsigned known_states)
{
	return exit->complete && (!exit->halt || state_in(STATE_BLOCKED, known_states));
}

struct exit_index;

/* Of an array of struct vcpu whose hosts were read with VM_REASONS; BY_FUNCTION takes VM_EXITS. */
struct exit_index *exit_index_new(const GPtrArray *vcpus, unsigned grouping);
void exit_index_free(struct exit_index *index);

/* An array of struct exit_group: guest by guest, the largest total first. Percentiles are exact. */
GArray *exit_groups_between(const struct exit_index *index, struct time_range range);
