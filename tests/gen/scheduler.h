// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The host's scheduler. Each CPU runs one thread and queues the others in order of arrival.
 * A thread is never stopped from outside: it gives up its CPU from one of its own steps.
 */
#ifndef GEN_SCHEDULER_H
#define GEN_SCHEDULER_H

#include "host.h"
#include "states.h"

struct thread;
typedef void thread_step(struct thread *thread);

struct host_cpu {
	struct scheduler *scheduler;
	int id, n_vcpus;
	struct thread *current; /* NULL while idle */
	int64_t current_since;
	GQueue queue;
	struct timer leave_idle;
	bool leaving_idle;
};

struct scheduler {
	struct host *host;
	struct host_cpu *cpus;
};

struct thread {
	struct timer timer;
	thread_step *step;   /* what the timer runs */
	thread_step *resume; /* runs when the thread is next switched in */
	struct host *host;
	const struct task *task;
	struct host_cpu *cpu;
	struct state_log *log; /* NULL unless it is a vCPU */
	bool in_guest;
	bool parked; /* queued, but not to be picked yet */
};

void scheduler_init(struct scheduler *scheduler, struct host *host);
void scheduler_release(struct scheduler *scheduler);

void thread_init(struct thread *thread, const struct task *task, struct host_cpu *cpu,
		 struct state_log *log);
void thread_after(struct thread *thread, int64_t delay, thread_step *step);
int64_t thread_draw(struct thread *thread, struct range range);
bool thread_chance(struct thread *thread, double probability);
/* For a thread that is asleep as the trace begins. */
void thread_start_asleep(struct thread *thread, int64_t delay, thread_step *resume);

/* The rest is for a thread that holds its CPU. */
bool thread_trace(struct thread *thread, struct event event);
void thread_set_state(struct thread *thread, enum state state);
bool thread_has_rivals(const struct thread *thread);
/* The state is STATE_IDLE or STATE_BLOCKED. */
void thread_sleep(struct thread *thread, enum state state, int64_t duration, thread_step *resume);
/* Returns whether the thread was preempted, throttled or sent to another CPU. */
bool thread_maybe_yield(struct thread *thread, thread_step *resume);

#endif
