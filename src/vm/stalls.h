// SPDX-License-Identifier: LGPL-2.1-or-later
/* A stall is one stretch outside the guest, less its idle and halt-polling time. */
#pragma once

#include "vm/blame.h"

struct stall {
	const struct vcpu *vcpu;
	size_t exit;
	int64_t start, end;
	int64_t resumed; /* the end of its last rest, from when the guest wanted to run; else
			    `start` */
	int64_t duration, stolen; /* the second is part of the first */
	int32_t guest_pid; /* who paid: TASK_UNKNOWN, or 0 for nobody, as the guest had nothing to
			      run */
};

/* What one guest task lost. */
struct victim {
	const struct vcpu *vcpu; /* one that it ran on */
	int32_t pid;
	int64_t lost_ns, steal_ns; /* the second is part of the first */
};

/* Fills in the longest stalls of the part's chapters, and returns what its guest tasks lost. */
struct ledger *stalls_index(const struct vcpu_part *part);

/* In place of vcpus_index(), if only stalls_longest() is to be asked. */
void stalls_index_lengths(const GPtrArray *vcpus);

/* The stretch that holds `time`; false if the vCPU was in its guest, or its exit was not seen. */
bool stall_at(const struct vcpu *vcpu, int64_t time, struct stall *stall);

/* The longest that touch the range, among an array of struct vcpu; those that cost nobody aside. */
GArray *stalls_longest(const GPtrArray *vcpus, struct time_range range, size_t limit);

/* The state that holds most of it. The hypervisor's parts count as one, STATE_KERNEL. */
enum vm_state stall_cause(const struct stall *stall);

/* False if it runs into time that is not known, so that it may have been longer. */
static inline bool stall_is_complete(const struct stall *stall)
{
	return stall->vcpu->thread->exits.at[stall->exit].complete;
}

static inline struct blame stall_blame(const struct stall *stall)
{
	const struct time_range range = {stall->start, stall->end};

	return blame_between(stall->vcpu, range);
}

/* Who took most of it; NULL unless it was mostly stolen. */
char *stall_culprit_label(const struct stall *stall, const struct blame *blame);

/* Longest first. */
int stalls_compare(const void *left, const void *right);

/* An array of struct victim, most first. The unknown task is among them; the idle task is not. */
GArray *victims_between(const GPtrArray *vcpus, struct time_range range);
