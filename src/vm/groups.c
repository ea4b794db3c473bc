// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * No event says which process a thread is in. But a VMM starts its vCPU threads one after the
 * other, so tids and vCPU ids rise together, and a new VM begins where the id falls back to 0.
 */
#include "vm/groups.h"

#include "base/array.h"

/* Other processes can start in between, but not this many. */
#define MAX_TID_STEP 1024

int64_t vm_thread_vcpu_id(const struct vm_thread *thread, const struct dat_tasks *names)
{
	/* QEMU, Firecracker, cloud-hypervisor and crosvm, kvmtool. */
	static const char *const prefixes[] = {"CPU ", "vcpu ", "vcpu", "vcpu-"};
	const char *name = dat_tasks_last_name(names, thread->tid);

	for (size_t i = 0; thread->vcpu_id < 0 && i < G_N_ELEMENTS(prefixes); i++) {
		const char *found = strstr(name, prefixes[i]);

		if (found && g_ascii_isdigit(found[strlen(prefixes[i])]))
			return g_ascii_strtoll(found + strlen(prefixes[i]), NULL, 10);
	}
	return thread->vcpu_id;
}

static GPtrArray *start_group(GPtrArray *groups)
{
	GPtrArray *group = g_ptr_array_new();

	g_ptr_array_add(groups, group);
	return group;
}

GPtrArray *vm_threads_group(const GPtrArray *threads, const struct dat_tasks *names)
{
	GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	const struct vm_thread *previous = NULL;
	GPtrArray *group = NULL;
	bool interleaved = false;

	ptr_array_for_each(struct vm_thread, thread, threads) {
		const int64_t id = vm_thread_vcpu_id(thread, names);
		const int64_t previous_id = previous ? vm_thread_vcpu_id(previous, names) : -1;
		const bool near = previous_id >= 0 && thread->tid - previous->tid <= MAX_TID_STEP;

		if (!near || id <= previous_id)
			group = start_group(groups);
		/* As when two VMs start at once: 0, 0, 1, 1. */
		interleaved |= near && id > 0 && id <= previous_id;
		g_ptr_array_add(group, thread);
		previous = thread;
	}
	if (interleaved) {
		g_ptr_array_set_size(groups, 0);
		ptr_array_for_each(struct vm_thread, thread, threads)
			g_ptr_array_add(start_group(groups), thread);
	}
	return groups;
}
