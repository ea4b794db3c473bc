// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/vcpu.h"

#include "base/parallel.h"
#include "vm/blame.h"
#include "vm/stalls.h"

void vcpu_free(struct vcpu *vcpu)
{
	ledger_free(vcpu->blame_index);
	ledger_free(vcpu->victim_index);
	g_free(vcpu->longest_stalls);
	g_free(vcpu);
}

static void vcpu_index(void *vcpus, size_t index)
{
	struct vcpu *vcpu = ((const GPtrArray *)vcpus)->pdata[index];

	vm_thread_index(vcpu->thread);
	blame_index(vcpu);
	stalls_index(vcpu);
}

void vcpus_index(const GPtrArray *vcpus)
{
	parallel_for(vcpus->len, vcpu_index, NULL, (void *)vcpus);
}

size_t vcpu_count_exits(const struct vcpu *vcpu, struct time_range range)
{
	return vm_thread_exits_before(vcpu->thread, range.to + 1) -
	       vm_thread_exits_before(vcpu->thread, range.from);
}

const char *vcpu_guest_task_name(const struct vcpu *vcpu, int32_t pid)
{
	return pid == TASK_UNKNOWN ? NULL : dat_tasks_last_name(vcpu->guest_names, pid);
}

char *vcpu_guest_task_label(const struct vcpu *vcpu, int32_t pid)
{
	return pid == TASK_UNKNOWN ? g_strdup("unknown")
				   : g_strdup_printf("%s-%d", vcpu_guest_task_name(vcpu, pid), pid);
}

char *vcpu_exit_reason(const struct vcpu *vcpu, size_t exit)
{
	if (vcpu->host->depth < VM_REASONS)
		return NULL;

	const struct exit_site site = vm_host_site(vcpu->host, vcpu->thread->exits.at[exit].site);

	return kvm_reason_name(vcpu->host->events, &site);
}

char *vcpu_exit_detail(const struct vcpu *vcpu, size_t exit)
{
	if (vcpu->host->depth < VM_REASONS)
		return NULL;

	const struct exit_site site = vm_host_site(vcpu->host, vcpu->thread->exits.at[exit].site);

	return kvm_detail_name(&site);
}

const char *vcpu_guest_function(const struct vcpu *vcpu, uint64_t pc)
{
	/* An address far past the nearest symbol is in code that the list lacks. */
	const uint64_t max_function_size = 1 << 16;
	unsigned long long start = pc;
	char *module;

	if (!pc)
		return "(user space)";

	const char *name = vcpu->guest_symbols
				   ? dat_formats_resolve(vcpu->guest_symbols, &start, &module)
				   : NULL;

	return pc - start <= max_function_size ? name : NULL;
}
