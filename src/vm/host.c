// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/host.h"

void vm_host_free(struct vm_host *host)
{
	if (!host)
		return;
	g_ptr_array_unref(host->threads);
	interner_free(host->holders);
	interner_free(host->sites);
	g_free(host->events);
	g_free(host);
}

struct vm_thread *vm_host_thread(const struct vm_host *host, int32_t tid)
{
	struct vm_thread **threads = (struct vm_thread **)host->threads->pdata;
	const size_t index = PARTITION_POINT(i, 0, host->threads->len, threads[i]->tid < tid);

	return index < host->threads->len && threads[index]->tid == tid ? threads[index] : NULL;
}

unsigned vm_host_known_states(const struct vm_host *host)
{
	const bool kvm = (host->recorded & KVM_KINDS) == KVM_KINDS;
	const bool switches = host->recorded & EVENT_BIT(EVENT_SWITCH);
	unsigned states = STATE_BIT(STATE_UNKNOWN);

	if (kvm)
		states |= STATE_BIT(STATE_GUEST) | STATE_BIT(STATE_IDLE);
	if (kvm)
		states |= switches ? STATES_HYPERVISOR | STATE_BIT(STATE_BLOCKED)
				   : STATE_BIT(STATE_OUTSIDE);
	if (switches)
		states |= host->recorded & WAKE_KINDS ? STATES_STOLEN : STATE_BIT(STATE_PREEMPTED);
	return states;
}

bool vm_host_tells(const struct vm_host *host, unsigned states)
{
	/* A VMM that took no exit and one whose exits were not recorded look the same. */
	if ((states == STATE_BIT(STATE_USER) && !(host->recorded & EVENT_BIT(EVENT_TO_USER))) ||
	    (states == STATE_BIT(STATE_POLLING) && !(host->recorded & EVENT_BIT(EVENT_HALT_END))))
		return false;
	return states & vm_host_known_states(host);
}

uint32_t vm_host_number_holder(struct vm_host *host, struct holder holder)
{
	return interner_number(host->holders, (struct key){{holder.cpu, holder.tid}});
}

struct holder vm_host_holder(const struct vm_host *host, const struct interval *interval)
{
	const struct key key = interner_key(host->holders, interval->place);

	return (struct holder){(int)key.words[0], (int32_t)key.words[1]};
}

/* No architecture uses the bits of a code that the rule and the detail's kind are put in. */
#define RULE_SHIFT 48
#define KIND_SHIFT 56
#define CODE_MASK (~(UINT64_C(0xfff) << RULE_SHIFT))

uint32_t vm_host_number_site(struct vm_host *host, const struct exit_site *site)
{
	const uint64_t reason = (site->code & CODE_MASK) | (uint64_t)site->rule << RULE_SHIFT |
				(uint64_t)site->detail_kind << KIND_SHIFT;

	return interner_number(host->sites, (struct key){{reason, site->detail, site->pc}});
}

struct exit_site vm_host_site(const struct vm_host *host, uint32_t number)
{
	const struct key key = interner_key(host->sites, number);

	return (struct exit_site){
		.rule = (uint8_t)(key.words[0] >> RULE_SHIFT),
		.detail_kind = key.words[0] >> KIND_SHIFT & 0xf,
		.code = key.words[0] & CODE_MASK,
		.detail = key.words[1],
		.pc = key.words[2],
	};
}

char *vm_host_advice(const struct vm_host *host)
{
	const char *lack;

	if (host->events->kernel_lacks_entries)
		return g_strdup("this kind of KVM logs no entries, so time in a guest is unknown");
	if (host->runs_by_proxy)
		return g_strdup("one thread runs several vCPUs, as on POWER8, so their states are "
				"unknown, and exits count for the thread that logged them");
	if ((host->recorded & KVM_KINDS) != KVM_KINDS)
		lack = "KVM's entries and exits were not both recorded, so time in a guest is unknown";
	else if (!(host->recorded & EVENT_BIT(EVENT_SWITCH)))
		lack = "no scheduler events were recorded, so who took a vCPU's time is unknown";
	else if (!(host->recorded & WAKE_KINDS))
		lack = "no wake-ups were recorded, so waiting for a CPU counts as sleep";
	else
		return NULL;
	return g_strdup_printf(
		"%s; for all states, record with: trace-cmd record %s "
		"-e sched:sched_switch -e sched:sched_wakeup -e sched:sched_migrate_task",
		lack, kvm_record_arguments(host->events));
}
