// SPDX-License-Identifier: LGPL-2.1-or-later
/* A vCPU: its host thread, joined with what its guest recorded. */
#pragma once

#include "base/ledger.h"
#include "dat/tasks.h"
#include "vm/host.h"
#include "vm/timeline.h"

/* Figures over a range are kept for whole chapters; only the two ends are worked out anew. */
#define CHAPTER_INTERVALS 1024
#define CHAPTER_EXITS 128

struct vcpu {
	const char *guest; /* its VM's name; interned, so that pointers compare */
	int number;
	struct vm_thread *thread;
	const struct vm_host *host;
	const struct dat_tasks *host_names;
	void *host_machine, *guest_machine; /* for the caller; the second is NULL if not traced */

	/* NULL unless the guest was traced; the first also unless it is on the host's clock. */
	const struct timeline *tasks;
	const struct dat_tasks *guest_names;
	struct dat_formats *guest_symbols;

	/* By chapter. NULL until made; queries give the same answers without them, only slower. */
	struct ledger *blame_index;
	GPtrArray *victim_index; /* a ledger for each part */
	int64_t *longest_stalls; /* no stall with a victim is longer */
};

struct time_range {
	int64_t from, to;
};

/* How much of [start, end) lies in the range. */
static inline int64_t range_overlap(struct time_range range, int64_t start, int64_t end)
{
	return MAX(MIN(end, range.to) - MAX(start, range.from), 0);
}

/* Of its exits. */
static inline size_t vcpu_n_chapters(const struct vcpu *vcpu)
{
	return vcpu->thread->exits.n / CHAPTER_EXITS + 1;
}

void vcpu_free(struct vcpu *vcpu);

/* Whole chapters of one vCPU's exits. */
struct vcpu_part {
	struct vcpu *vcpu;
	size_t first, end;
};

/* An array of struct vcpu_part, so cut that one busy vCPU is still work for all cores. */
GArray *vcpus_split(const GPtrArray *vcpus);

/* Makes all indexes of an array of struct vcpu, on all cores. */
void vcpus_index(const GPtrArray *vcpus);

size_t vcpu_count_exits(const struct vcpu *vcpu, struct time_range range);

/* NULL if `pid` is TASK_UNKNOWN. */
const char *vcpu_guest_task_name(const struct vcpu *vcpu, int32_t pid);

/* As "worker-114", or "unknown". */
char *vcpu_guest_task_label(const struct vcpu *vcpu, int32_t pid);

/* NULL if it was not kept. */
char *vcpu_exit_reason(const struct vcpu *vcpu, size_t exit);
char *vcpu_exit_detail(const struct vcpu *vcpu, size_t exit);

/* The guest kernel's function at an exit's address; NULL if that is not known. */
const char *vcpu_guest_function(const struct vcpu *vcpu, uint64_t pc);
