// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/vcpu.h"

#include "base/array.h"
#include "base/parallel.h"
#include "vm/blame.h"
#include "vm/stalls.h"

/* Beyond one part for each vCPU. Each makes every query longer. */
#define MAX_CUTS 16

void vcpu_free(struct vcpu *vcpu)
{
	ledger_free(vcpu->blame_index);
	g_clear_pointer(&vcpu->victim_index, g_ptr_array_unref);
	g_free(vcpu->longest_stalls);
	g_free(vcpu);
}

GArray *vcpus_split(const GPtrArray *vcpus)
{
	GArray *parts = g_array_new(FALSE, FALSE, sizeof(struct vcpu_part));
	size_t n_exits = 0;

	ptr_array_for_each(const struct vcpu, vcpu, vcpus)
		n_exits += vcpu->thread->exits.n;

	const size_t share = n_exits / MIN(2 * parallel_threads(), MAX_CUTS);
	const size_t length = (share / CHAPTER_EXITS + 1) * CHAPTER_EXITS;

	ptr_array_for_each(struct vcpu, vcpu, vcpus)
		for (size_t first = 0; !first || first < vcpu->thread->exits.n; first += length) {
			const struct vcpu_part part = {vcpu, first,
						       MIN(first + length, vcpu->thread->exits.n)};

			g_array_append_val(parts, part);
		}
	return parts;
}

struct indexing {
	const GArray *parts;
	struct ledger **victims; /* by part */
};

static void part_index(void *context, size_t index)
{
	const struct indexing *job = context;
	const struct vcpu_part *part = &g_array_index(job->parts, struct vcpu_part, index);

	if (!part->first) {
		vm_thread_index(part->vcpu->thread);
		blame_index(part->vcpu);
	}
	job->victims[index] = stalls_index(part);
}

static void part_keep(void *context, size_t index)
{
	const struct indexing *job = context;

	g_ptr_array_add(g_array_index(job->parts, struct vcpu_part, index).vcpu->victim_index,
			job->victims[index]);
}

void vcpus_index(const GPtrArray *vcpus)
{
	g_autoptr(GArray) parts = vcpus_split(vcpus);
	g_autofree struct ledger **victims = g_new(struct ledger *, parts->len);

	ptr_array_for_each(struct vcpu, vcpu, vcpus) {
		vcpu->victim_index = g_ptr_array_new_with_free_func((GDestroyNotify)ledger_free);
		vcpu->longest_stalls = g_new0(int64_t, vcpu_n_chapters(vcpu));
	}
	parallel_for(parts->len, part_index, part_keep, &(struct indexing){parts, victims});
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
