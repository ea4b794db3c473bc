// SPDX-License-Identifier: LGPL-2.1-or-later
/* A vCPU's host thread: KVM's loop of entry, exit and handling. */
#ifndef GEN_VCPU_H
#define GEN_VCPU_H

#include "exits.h"
#include "guest.h"
#include "scheduler.h"

struct vcpu {
	struct thread thread;
	struct state_log log;
	struct guest *guest;
	int index; /* the guest's CPU number */
	int id;	   /* KVM's vcpu_id */

	const struct exit_kind *exit; /* the latest */
	uint64_t rip;
	int64_t entry_time, exit_time; /* 0 before the first */
	int64_t handling_step;	       /* the time to each event of handling the exit */
	bool halt_slept;

	uint64_t n_exits[N_EXIT_KINDS], n_lost_exits;
	int64_t after_halt_ns;
};

/* The number counts the vCPUs of all guests. */
void vcpu_start(struct vcpu *vcpu, int number, struct guest *guest, struct scheduler *scheduler,
		FILE *intervals);
/* Closes the accounts at the host's last event. */
void vcpu_finish(struct vcpu *vcpu);

#endif
