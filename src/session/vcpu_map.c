// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/vcpu_map.h"

#include "base/array.h"
#include "vm/groups.h"

/* A thread that hardly leaves its guest fits any events. The right one objects to a wrong clock. */
#define DECOY_SHIFT_NS 1370000
#define MIN_DECOY_OBJECTIONS 10

static bool is_listed(const struct dat_file *host, int32_t tid)
{
	array_for_each(const struct dat_guest, guest, host->guests)
		for (uint32_t vcpu = 0; vcpu < guest->n_vcpus; vcpu++)
			if (guest->host_tids[vcpu] == tid)
				return true;
	return false;
}

/* A listed thread with no KVM events may just have slept, unless others run that nobody lists. */
static bool has_unlisted_threads(const struct machine *host)
{
	ptr_array_for_each(const struct vm_thread, thread, host->vms->threads)
		if (thread->has_kvm_events && !is_listed(host->file, thread->tid))
			return true;
	return false;
}

static bool logs_events(const struct dat_file *file, int vcpu)
{
	ptr_array_for_each(const struct dat_buffer, buffer, file->buffers)
		array_for_each(const struct dat_cpu, cpu, buffer->cpus)
			if (cpu->id == vcpu)
				return true;
	return false;
}

void vcpu_map_drop_repeats(int32_t *tids, int n)
{
	for (int i = 0; i < n; i++) {
		const int32_t tid = tids[i];

		for (int k = i + 1; tid && k < n; k++)
			if (tids[k] == tid)
				tids[i] = tids[k] = 0;
	}
}

void vcpu_map_listed(const struct machine *guest, int32_t *tids)
{
	const GArray *given = guest->manual.tids;
	const bool has_rivals = has_unlisted_threads(guest->host);

	for (int vcpu = 0; vcpu < machine_n_vcpus(guest); vcpu++) {
		const int32_t listed = machine_listed_thread(guest, vcpu);
		const struct vm_thread *thread = vm_host_thread(guest->host->vms, listed);
		const bool contradicted = has_rivals && thread && !thread->has_kvm_events &&
					  logs_events(guest->file, vcpu);

		if (given)
			tids[vcpu] =
				(guint)vcpu < given->len ? g_array_index(given, int32_t, vcpu) : 0;
		else
			tids[vcpu] = contradicted ? 0 : listed;
	}
	vcpu_map_drop_repeats(tids, machine_n_vcpus(guest));
}

bool vcpu_map_is_listed(const struct machine *guest)
{
	g_autofree int32_t *tids = g_new(int32_t, machine_n_vcpus(guest));

	vcpu_map_listed(guest, tids);
	for (int vcpu = 0; vcpu < machine_n_vcpus(guest); vcpu++)
		if (!tids[vcpu] || tids[vcpu] != machine_listed_thread(guest, vcpu))
			return false;
	return true;
}

static bool fits_by_silence(struct evidence *evidence, int vcpu, int32_t tid,
			    const struct clock_map *clock)
{
	struct clock_map decoy = *clock;

	decoy.scale.offset += DECOY_SHIFT_NS;
	return !evidence_judge(evidence, vcpu, tid, clock, 1).outside &&
	       evidence_judge(evidence, vcpu, tid, &decoy, MIN_DECOY_OBJECTIONS).outside >=
		       MIN_DECOY_OBJECTIONS;
}

void vcpu_map_by_silence(struct evidence *evidence, const struct clock_map *clock, int32_t *tids)
{
	for (int vcpu = 0; vcpu < evidence->n_vcpus; vcpu++) {
		int n_fitting = 0;

		if (tids[vcpu] && !evidence_judge(evidence, vcpu, tids[vcpu], clock, 1).outside)
			continue;
		ptr_array_for_each(const struct vm_thread, thread, evidence->threads)
			if (fits_by_silence(evidence, vcpu, thread->tid, clock) && !n_fitting++)
				tids[vcpu] = thread->tid;
		if (n_fitting != 1)
			tids[vcpu] = 0;
	}
	vcpu_map_drop_repeats(tids, evidence->n_vcpus);
}

/* The group's threads by vCPU; false if it cannot be this guest's. */
static bool group_as_map(const struct evidence *evidence, const GPtrArray *group, int32_t *tids)
{
	const struct machine *host = evidence->guest->host;
	const bool is_whole = group->len == (guint)evidence->n_vcpus;

	memset(tids, 0, evidence->n_vcpus * sizeof(*tids));
	for (guint i = 0; i < group->len; i++) {
		const struct vm_thread *thread = group->pdata[i];
		/* Ids can have gaps, so they only place threads where some vCPU never ran. */
		const int64_t vcpu = is_whole ? i : vm_thread_vcpu_id(thread, host->tasks);

		if (vcpu < 0 || vcpu >= evidence->n_vcpus)
			return false;
		tids[vcpu] = thread->tid;
	}
	for (int vcpu = 0; vcpu < evidence->n_vcpus; vcpu++)
		if (!tids[vcpu] && logs_events(evidence->guest->file, vcpu))
			return false;
	return true;
}

static bool belongs_to_another(const struct machine *guest, int32_t tid)
{
	for (int vcpu = 0; vcpu < machine_n_vcpus(guest); vcpu++)
		if (machine_listed_thread(guest, vcpu) == tid)
			return false;
	return is_listed(guest->host->file, tid);
}

/* A thread in common shows that it is this guest's VM, whoever the host lists the others for. */
static bool completes(const struct evidence *evidence, const int32_t *candidate,
		      const int32_t *tids)
{
	bool shares_thread = false, is_listed_elsewhere = false;

	for (int vcpu = 0; vcpu < evidence->n_vcpus; vcpu++) {
		if (!candidate[vcpu])
			continue;
		if (tids[vcpu] && tids[vcpu] != candidate[vcpu])
			return false;
		shares_thread |= tids[vcpu] != 0;
		is_listed_elsewhere |= belongs_to_another(evidence->guest, candidate[vcpu]);
	}
	return shares_thread || !is_listed_elsewhere;
}

void vcpu_map_by_group(const struct evidence *evidence, int32_t *tids)
{
	const int n = evidence->n_vcpus;
	g_autoptr(GPtrArray) groups =
		vm_threads_group(evidence->threads, evidence->guest->host->tasks);
	g_autofree int32_t *candidate = g_new(int32_t, n), *chosen = g_new0(int32_t, n);
	int n_fitting = 0;

	ptr_array_for_each(const GPtrArray, group, groups) {
		if (group_as_map(evidence, group, candidate) &&
		    completes(evidence, candidate, tids) && !n_fitting++)
			memcpy(chosen, candidate, n * sizeof(*chosen));
	}
	for (int vcpu = 0; n_fitting == 1 && vcpu < n; vcpu++)
		if (!tids[vcpu])
			tids[vcpu] = chosen[vcpu];
}
