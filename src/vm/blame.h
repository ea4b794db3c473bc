// SPDX-License-Identifier: LGPL-2.1-or-later
/* Who held the CPU while a vCPU was preempted or waiting. */
#pragma once

#include "vm/vcpu.h"

struct task_time {
	int32_t pid;
	int64_t ns;
};

struct culprit {
	int32_t tid;
	const char *task;
	int64_t preempted_ns, waiting_ns;
	const struct vcpu *vcpu; /* if the task is one */
	GArray *guest_tasks;	 /* struct task_time: what that vCPU ran meanwhile, most first */
};

struct blame {
	GArray *culprits; /* most first */
	/* The idle task is no thief. */
	int64_t throttled_ns, wakeup_latency_ns;
	int64_t unattributed_ns; /* the holder is not known */
};

void blame_index(struct vcpu *vcpu);

struct blame blame_between(const struct vcpu *vcpu, struct time_range range);
void blame_clear(struct blame *blame);

static inline int64_t culprit_ns(const struct culprit *culprit)
{
	return culprit->preempted_ns + culprit->waiting_ns;
}

int64_t blame_total(const struct blame *blame);

/* A part of the stolen time, in words: "hog-244", "vm1 vCPU 0 (worker-114)", "wake-up latency". */
struct blame_share {
	char *label;
	int64_t ns;
	const struct culprit *culprit; /* NULL if it is no one task's */
};

/* An array of them, most first, in which those after the first `limit` are summed up in one. */
GArray *blame_shares(const struct blame *blame, guint limit);

/* The label of the largest; NULL if nothing was stolen. */
char *blame_top_label(const struct blame *blame);
