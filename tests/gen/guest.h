// SPDX-License-Identifier: LGPL-2.1-or-later
/* What happens inside a guest while one of its vCPUs runs. */
#ifndef GEN_GUEST_H
#define GEN_GUEST_H

#include "clock.h"
#include "machine.h"

#define TASKS_PER_GUEST_CPU 3

struct guest_cpu {
	struct task *tasks[TASKS_PER_GUEST_CPU]; /* pinned to this CPU */
	int current;				 /* index in tasks; negative while idle */
	int host_tid;
};

struct guest {
	struct machine machine;
	struct machine *host;
	struct guest *inner; /* runs now and then on CPU 0 */
	struct guest_clock clock;
	struct guest_cpu *cpus;
	struct rng rng;
	char *truth_name;
	FILE *truth;
};

/* Numbers start at 1. The caller fills in each CPU's host_tid. */
struct guest *guest_new(int number, struct machine *host);
struct guest *guest_new_inner(int number, struct guest *outer);
void guest_free(struct guest *guest);

/* Records the events of one run from entry to exit. A run that halts ends in the idle task. */
void guest_run(struct guest *guest, int cpu, int64_t entry, int64_t exit, bool halts);
/* Adds TIME_SHIFT to the guest and GUEST to its host. */
void guest_add_sync_options(struct guest *guest, int64_t end);

#endif
