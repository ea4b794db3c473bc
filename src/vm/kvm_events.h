// SPDX-License-Identifier: LGPL-2.1-or-later
/* The events that a vCPU's states are read from, by architecture, and their places in one file. */
#pragma once

#include "dat/formats.h"

enum event_kind {
	EVENT_OTHER,
	EVENT_ENTRY,
	EVENT_EXIT,
	EVENT_SWITCH,
	EVENT_WAKEUP,
	EVENT_WAKING,
	EVENT_MIGRATE,
	EVENT_HALT_END,
	EVENT_TO_USER,
	EVENT_FPU,
	EVENT_DETAIL, /* the first; each row of the table of details has its own */
};

#define EVENT_BIT(kind) (UINT32_C(1) << (kind))
#define KVM_KINDS (EVENT_BIT(EVENT_ENTRY) | EVENT_BIT(EVENT_EXIT))
#define WAKE_KINDS (EVENT_BIT(EVENT_WAKEUP) | EVENT_BIT(EVENT_WAKING))
#define SCHEDULER_KINDS (EVENT_BIT(EVENT_SWITCH) | WAKE_KINDS | EVENT_BIT(EVENT_MIGRATE))

/* By rising rank: one exit can log several, as a write to the APIC through an MSR does. */
enum detail_kind {
	DETAIL_NONE,
	DETAIL_APIC,
	DETAIL_CPUID,
	DETAIL_INSTRUCTION,
	DETAIL_HYPERCALL,
	DETAIL_MMIO,
	DETAIL_PORT,
	DETAIL_MSR,
};

/* Why and where a vCPU left its guest. */
struct exit_site {
	uint8_t rule; /* which row of the table decoded it */
	uint8_t detail_kind;
	bool halt;
	uint64_t code, detail;
	uint64_t pc; /* 0 for user space, or if not logged */
};

#define MAX_EXIT_RULES 4
#define MAX_DETAIL_RULES 16

struct kvm_events {
	struct dat_formats *formats;
	uint8_t kinds[UINT16_MAX + 1]; /* by event id */
	int entry_id, exit_id;
	struct dat_field vcpu_id; /* in the entry, and in a re-entry if there is such an event */
	bool kernel_lacks_entries;
	bool may_run_others; /* one thread may log the entries and exits of several vCPUs */

	struct bound_exit_rule {
		const struct exit_rule *rule;
		struct dat_field when, code, pc, halt_if, port;
	} exit_rules[MAX_EXIT_RULES];
	int n_exit_rules;
	struct dat_field detail_fields[MAX_DETAIL_RULES];

	struct dat_field prev_pid, prev_state, next_pid;
	uint64_t preempted_bits;
	uint64_t unknown_bits; /* the thread has died, or the bit has no name */
	struct wake_fields {
		struct dat_field pid, cpu;
	} wakeup, waking, migrate;
	struct dat_field halt_ns, fpu_load;
};

struct kvm_events *kvm_events_new(struct dat_formats *formats);

static inline unsigned kvm_event_kind(const struct kvm_events *events,
				      const struct dat_event *event)
{
	return events->kinds[(uint16_t)event->id];
}

void kvm_exit_decode(const struct kvm_events *events, const struct dat_event *exit, bool wants_pc,
		     struct exit_site *site);

/* Whether an exit event only says more of the exit before it, as some do on MIPS. */
bool kvm_exit_is_detail(const struct kvm_events *events, const struct dat_event *exit);

/* Adds what such an event, or one of a kind from EVENT_DETAIL on, tells of the exit before it. */
void kvm_detail_decode(const struct kvm_events *events, const struct dat_event *event,
		       struct exit_site *site);

/* EVENT_BIT() of each kind of detail that has no bearing on the states. */
uint32_t kvm_mere_details(void);

/* The name in the file's print format, or else the number. */
char *kvm_reason_name(const struct kvm_events *events, const struct exit_site *site);

/* As "MSR 0x6e0"; NULL if the exit has none. */
char *kvm_detail_name(const struct exit_site *site);

/* The arguments of trace-cmd record for this architecture's entry and exit. */
const char *kvm_record_arguments(const struct kvm_events *events);
