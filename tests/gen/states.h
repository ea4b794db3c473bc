// SPDX-License-Identifier: LGPL-2.1-or-later
/* The true account of one vCPU's time. */
#ifndef GEN_STATES_H
#define GEN_STATES_H

#include "util.h"

#define STATES_FILE "truth-states.tsv"
#define NONE (-1) /* no CPU, or no holder */

enum state {
	STATE_UNKNOWN,
	STATE_GUEST,
	STATE_HYPERVISOR,
	STATE_PREEMPTED,
	STATE_WAITING,
	STATE_IDLE,
	STATE_BLOCKED,
	N_STATES
};

extern const char *const state_names[N_STATES];

struct state_log {
	const char *guest;
	int vcpu;
	FILE *intervals; /* may be NULL */

	enum state state;
	int cpu, holder;
	int64_t since;

	int64_t ns[N_STATES];
	GTree *ns_by_holder[N_STATES]; /* tid to int64_t */
	bool *ran_on;		       /* by host CPU */
};

FILE *states_open_intervals(void);

void state_log_init(struct state_log *log, const char *guest, int vcpu, FILE *intervals);
void state_log_release(struct state_log *log);
/* Closes the current interval at end, counting only what lies after the trace's start. */
void state_log_close(struct state_log *log, int64_t trace_start, int64_t end);
/* Opens the next interval, where the last was closed. */
void state_log_open(struct state_log *log, enum state state, int cpu, int holder);

#endif
