// SPDX-License-Identifier: LGPL-2.1-or-later
/* What one vCPU thread did, from moment to moment. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/vector.h"
#include "clock/series.h"

enum vm_state {
	STATE_UNKNOWN,
	STATE_GUEST,
	/* These three are the hypervisor's time on a host CPU. */
	STATE_KERNEL,
	STATE_USER,
	STATE_POLLING,
	STATE_PREEMPTED,
	STATE_WAITING,
	STATE_IDLE,
	STATE_BLOCKED,
	STATE_OUTSIDE, /* not in the guest, and no scheduler events to say more */
	N_STATES,
};

#define STATE_BIT(state) (1U << (state))
#define STATES_HYPERVISOR                                                                          \
	(STATE_BIT(STATE_KERNEL) | STATE_BIT(STATE_USER) | STATE_BIT(STATE_POLLING))
#define STATES_ON_CPU (STATE_BIT(STATE_GUEST) | STATES_HYPERVISOR)
#define STATES_STOLEN (STATE_BIT(STATE_PREEMPTED) | STATE_BIT(STATE_WAITING))
#define STATES_RESTING (STATE_BIT(STATE_IDLE) | STATE_BIT(STATE_POLLING))
/* Time that the guest could have used. */
#define STATES_LOST                                                                                \
	(STATE_BIT(STATE_KERNEL) | STATE_BIT(STATE_USER) | STATES_STOLEN |                         \
	 STATE_BIT(STATE_BLOCKED) | STATE_BIT(STATE_OUTSIDE))

static inline bool state_in(unsigned state, unsigned states)
{
	return states >> state & 1;
}

/* It lasts until the next one starts. */
struct __attribute__((packed, aligned(4))) interval {
	int64_t start;
	uint32_t state : 4;
	/* On a CPU: that CPU. Stolen: the host's number for the CPU and the task that held it. */
	uint32_t place : 28;
};

/* A stretch outside the guest. */
struct vm_exit {
	uint32_t interval;  /* its first */
	uint32_t site : 30; /* the host's number for it */
	uint32_t halt : 1;
	uint32_t complete : 1; /* it is known throughout, and ends in an entry */
};

#define CHECKPOINT_INTERVALS 128

struct state_times {
	int64_t ns[N_STATES];
};

struct vm_thread {
	int32_t tid;
	int64_t vcpu_id; /* KVM's; -1 if the events have none */
	bool has_kvm_events;
	/* The first is unknown and starts before all time; the last is unknown and never ends. */
	VECTOR(struct interval) intervals;
	VECTOR(struct vm_exit) exits;
	struct state_times *checkpoints; /* prefix sums; NULL until vm_thread_index() */
	int64_t *checkpoint_starts;	 /* few enough to stay in the cache */
	const struct vcpu *vcpu;	 /* NULL until the vCPUs are listed */
};

void vm_thread_free(struct vm_thread *thread);

/* Makes vm_thread_times() cost the same for any range. */
void vm_thread_index(struct vm_thread *thread);

size_t vm_thread_interval_at(const struct vm_thread *thread, int64_t time);

static inline int64_t vm_interval_end(const struct vm_thread *thread, size_t index)
{
	return index + 1 < thread->intervals.n ? thread->intervals.at[index + 1].start : INT64_MAX;
}

static inline int64_t vm_exit_time(const struct vm_thread *thread, size_t exit)
{
	return thread->intervals.at[thread->exits.at[exit].interval].start;
}

/* The interval after an exit's stretch: an entry, or where knowledge ends. */
static inline size_t vm_exit_end(const struct vm_thread *thread, size_t exit)
{
	size_t index = thread->exits.at[exit].interval;

	while (thread->intervals.at[index].state > STATE_GUEST)
		index++;
	return index;
}

/* How many exits came before `time`. */
size_t vm_thread_exits_before(const struct vm_thread *thread, int64_t time);

/* The time in each state from the start of the trace to `time`, less some constant. */
struct state_times vm_thread_times_until(const struct vm_thread *thread, int64_t time);

/* They add up to `to - from`. */
struct state_times vm_thread_times(const struct vm_thread *thread, int64_t from, int64_t to);

int64_t state_times_sum(const struct state_times *times, unsigned states);

/* The complete stretches outside the guest that may reach into (from, to). g_free() `at`. */
struct clock_gaps vm_thread_gaps(const struct vm_thread *thread, int64_t from, int64_t to);

/* Likewise, all times at which it is not known whether the guest ran. */
struct clock_gaps vm_thread_blind_spots(const struct vm_thread *thread);

/* "hypervisor" for each of its three parts. */
const char *vm_state_name(enum vm_state state);

/* A few words that tell the parts apart. */
const char *vm_state_description(enum vm_state state);
