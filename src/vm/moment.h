// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a vCPU was doing at one moment. */
#pragma once

#include "vm/stalls.h"

/* A latency test marks the trace once it runs again, which is this soon after its stall. */
#define MOMENT_LOOKBACK_NS 1000000

struct moment {
	const struct vcpu *vcpu;
	enum vm_state state;
	int host_cpu;	   /* that it ran on or waited for; HOLDER_UNKNOWN if neither */
	int32_t holder;	   /* of that CPU, if the vCPU waited; else HOLDER_UNKNOWN */
	int32_t guest_pid; /* or TASK_UNKNOWN */
};

struct moment moment_at(const struct vcpu *vcpu, int64_t time);

/* As "host CPU 2 > CPU 1/KVM-169 > worker-115", with the state where it was not running. */
char *moment_describe(const struct moment *moment, int64_t time);

/*
 * An array of struct stall, longest first: those that hold the moment, and for a vCPU that is
 * running again the one that it has just left, if that is longer than they are.
 */
GArray *stalls_explaining(const GPtrArray *vcpus, int64_t time);
