// SPDX-License-Identifier: LGPL-2.1-or-later
/* The events: their layouts, which are those of Linux 6.1 on x86, and their format texts. */
#ifndef GEN_EVENTS_H
#define GEN_EVENTS_H

#include "util.h"

#define COMM_SIZE 16

/* The events of one system are adjacent. */
enum event_type {
	SCHED_SWITCH,
	SCHED_WAKING,
	SCHED_WAKEUP,
	SCHED_MIGRATE_TASK,
	KVM_ENTRY,
	KVM_EXIT,
	KVM_VCPU_WAKEUP,
	KVM_USERSPACE_EXIT,
	KVM_MSR,
	KVM_PIO,
	KVM_MMIO,
	HRTIMER_EXPIRE_ENTRY,
	HRTIMER_EXPIRE_EXIT,
	SOFTIRQ_ENTRY,
	SOFTIRQ_EXIT,
	LOCAL_TIMER_ENTRY,
	FUNCTION, /* last, as the ftrace system has a block of its own */
	N_EVENT_TYPES
};

#define MAX_FIELDS 8

/* Values of sched_switch's prev_state. */
enum {
	TASK_RUNNING = 0,
	TASK_INTERRUPTIBLE = 1,
	TASK_UNINTERRUPTIBLE = 2,
	TASK_PREEMPTED = 256
};

struct task {
	int pid;
	char name[COMM_SIZE];
	bool unlisted; /* left out of the saved pid-to-name list */
};

union value {
	uint64_t number;
	const struct task *named; /* for a comm field */
};

struct event {
	enum event_type type;
	union value fields[MAX_FIELDS]; /* in the order of the format, after the common ones */
};

/* Lays the fields out for the configured size of long. */
void events_init(void);
/* These append trace.dat's two blocks of formats. */
void events_add_ftrace_formats(GString *out);
void events_add_formats(GString *out);

bool event_is_kvm(enum event_type type);
int event_size(enum event_type type);
/* The record must be zeroed. */
void event_encode(const struct event *event, int pid, char *record);

struct event event_switch(const struct task *prev, int prev_state, const struct task *next);
struct event event_wake(enum event_type type, const struct task *task, int target_cpu);
struct event event_migrate(const struct task *task, int from_cpu, int to_cpu);

#endif
