// SPDX-License-Identifier: LGPL-2.1-or-later
/* A machine's vCPU threads, as its events show them. */
#pragma once

#include "base/interner.h"
#include "dat/merge.h"
#include "vm/kvm_events.h"
#include "vm/thread.h"

/* A task that is not known to have held the CPU, or a CPU that is not known. */
#define HOLDER_UNKNOWN (-1)

struct holder {
	int cpu;
	int32_t tid; /* 0: the CPU idled */
};

enum vm_depth {
	VM_GAPS,    /* entries and exits only, which is all that clocks need */
	VM_STATES,  /* all states, and no exit's site */
	VM_REASONS, /* and sites, without their addresses */
	VM_EXITS,   /* everything */
};

struct vm_host {
	enum vm_depth depth;
	struct kvm_events *events;
	uint32_t recorded;  /* EVENT_BIT() of each kind that occurs */
	GPtrArray *threads; /* by rising tid */
	const struct dat_buffer *kvm_buffer;
	bool runs_by_proxy; /* a thread entered several vCPUs, so no thread tells its own's states
			     */
	struct interner *holders, *sites;
};

void vm_host_free(struct vm_host *host);

struct vm_thread *vm_host_thread(const struct vm_host *host, int32_t tid);

/* The states that the recorded kinds of event can tell. */
unsigned vm_host_known_states(const struct vm_host *host);

/* Whether a figure for the sum of these states means anything. */
bool vm_host_tells(const struct vm_host *host, unsigned states);

uint32_t vm_host_number_holder(struct vm_host *host, struct holder holder);
uint32_t vm_host_number_site(struct vm_host *host, const struct exit_site *site);

/* Of a preempted or waiting interval. */
struct holder vm_host_holder(const struct vm_host *host, const struct interval *interval);
struct exit_site vm_host_site(const struct vm_host *host, uint32_t number);

/* What cannot be told for lack of events, and the command that records them; NULL if none lack. */
char *vm_host_advice(const struct vm_host *host);
