// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * One thread's intervals while they are being made. An event that cannot follow from the thread's
 * state shows that others are missing: the time since the last certain event then becomes unknown.
 */
#pragma once

#include "vm/backlog.h"
#include "vm/host.h"

#define NO_EXIT SIZE_MAX

struct track {
	struct vm_thread *thread;
	int32_t tid;
	struct track *next_in_slot;
	struct backlog backlog;
	enum vm_state state;
	int cpu;	/* that it runs on, or is queued on; HOLDER_UNKNOWN if neither */
	size_t settled; /* the interval that the thread's last event began */

	/* The stretch outside the guest that it is in. */
	size_t exit;	       /* NO_EXIT if its exit has not been seen */
	size_t left_at;	       /* the interval in which it was switched out of the guest, or 0 */
	struct exit_site site; /* of `exit` */
	bool whole;	       /* nothing of it is unknown */
	bool halt_ended, in_user;

	enum {
		ASLEEP_NO,
		ASLEEP,
		ASLEEP_WOKEN
	} asleep;
	bool woken_early;     /* a wake-up began before it had left the CPU */
	size_t mystery_sleep; /* a sleep whose exit was not seen, or 0 */
};

/* Starts an interval that continues the state which the last event began. */
static inline void track_split(struct track *track, int64_t time, enum vm_state state,
			       uint32_t place)
{
	*vector_push(&track->thread->intervals) = (struct interval){time, state, place};
	track->state = state;
}

static inline void track_enter(struct track *track, int64_t time, enum vm_state state, int cpu)
{
	track->settled = track->thread->intervals.n;
	track->cpu = cpu;
	track->whole &= state != STATE_UNKNOWN;
	track_split(track, time, state, state_in(state, STATES_ON_CPU) ? cpu : 0);
}

/* Gives all since the last certain event another state. */
static inline void track_rewrite(struct track *track, enum vm_state state)
{
	track->thread->intervals.n = track->settled + 1;
	track->thread->intervals.at[track->settled].state = state;
	track->thread->intervals.at[track->settled].place = 0;
	track->state = state;
	track->whole &= state != STATE_UNKNOWN;
}

/* Closes the record of the current exit; `entered` if an entry ends it. */
static inline void track_close_exit(struct track *track, struct vm_host *host, bool entered)
{
	if (track->exit != NO_EXIT) {
		struct vm_exit *exit = &track->thread->exits.at[track->exit];

		if (host->depth == VM_REASONS)
			track->site.pc = 0;
		exit->site =
			host->depth >= VM_REASONS ? vm_host_number_site(host, &track->site) : 0;
		exit->halt = track->site.halt;
		exit->complete = entered && track->whole;
	}
	track->exit = NO_EXIT;
	track->left_at = track->mystery_sleep = 0;
	track->site.halt = track->halt_ended = track->in_user = false;
}
