// SPDX-License-Identifier: LGPL-2.1-or-later
/* A vCPU's intervals as they are exported: cut to a range, never empty, and equal ones joined. */
#pragma once

#include "vm/vcpu.h"

struct span {
	int64_t start, end;
	enum vm_state state;
	int host_cpu;	/* that it ran on or waited for; HOLDER_UNKNOWN if neither */
	int32_t holder; /* of that CPU, if the vCPU waited; else HOLDER_UNKNOWN */
};

struct span_walk {
	const struct vcpu *vcpu;
	struct time_range range;
	size_t next;
};

struct span_walk span_walk_begin(const struct vcpu *vcpu, struct time_range range);

/* False at the end. */
bool span_walk_next(struct span_walk *walk, struct span *span);

/* The same for all spans of a host that differ only in their times. */
static inline struct key span_key(const struct span *span)
{
	return (struct key){{span->state, span->host_cpu, span->holder}};
}

/* "kernel", "user" or "polling"; NULL outside the hypervisor, or if the recording cannot tell. */
const char *span_part(const struct vcpu *vcpu, const struct span *span);

/* The vCPU that a host's thread runs, or NULL. */
const struct vcpu *vcpu_of_thread(const struct vm_host *host, int32_t tid);
