// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/vcpus.h"

#include "base/array.h"
#include "session/prepare.h"
#include "vm/groups.h"

static struct vcpu *vcpu_add(GPtrArray *vcpus, struct machine *host, const char *guest, int number,
			     int32_t tid)
{
	struct vm_thread *thread = vm_host_thread(host->vms, tid);

	if (!thread || thread->vcpu)
		return NULL;

	struct vcpu *vcpu = g_new0(struct vcpu, 1);

	vcpu->guest = g_intern_string(guest);
	vcpu->number = number;
	vcpu->thread = thread;
	vcpu->host = host->vms;
	vcpu->host_names = host->tasks;
	vcpu->host_machine = host;
	thread->vcpu = vcpu;
	g_ptr_array_add(vcpus, vcpu);
	return vcpu;
}

static bool shares_thread(const struct machine *guest, const struct machine *other)
{
	for (int i = 0; other != guest && other->host == guest->host && i < machine_n_vcpus(guest);
	     i++)
		for (int k = 0; k < machine_n_vcpus(other); k++)
			if (machine_vcpu_thread(guest, i) &&
			    machine_vcpu_thread(guest, i) == machine_vcpu_thread(other, k))
				return true;
	return false;
}

static int n_mapped(const struct machine *guest)
{
	int n = 0;

	for (int vcpu = 0; vcpu < machine_n_vcpus(guest); vcpu++)
		n += machine_vcpu_thread(guest, vcpu) != 0;
	return n;
}

static bool has_better_claim(const struct machine *one, const struct machine *other)
{
	const struct check own = alignment_check(&one->alignment, false);
	const struct check rival = alignment_check(&other->alignment, false);

	if (n_mapped(one) != n_mapped(other))
		return n_mapped(one) > n_mapped(other);
	return own.checked - own.outside > rival.checked - rival.outside;
}

/* A nested guest runs on its parent's threads, and so does another recording of the same VM. */
static const struct machine *owner_of_threads(const struct session *session,
					      const struct machine *guest)
{
	ptr_array_for_each(const struct machine, other, session->machines)
		if (shares_thread(guest, other) && has_better_claim(other, guest))
			return other;
	return guest;
}

static void add_traced(const struct session *session, GPtrArray *vcpus, struct machine *guest)
{
	const bool on_timeline =
		session->options.clock != CLOCK_MODE_RAW && machine_is_aligned(guest);

	for (int number = 0; number < machine_n_vcpus(guest); number++) {
		struct vcpu *vcpu = vcpu_add(vcpus, guest->host, guest->name, number,
					     machine_vcpu_thread(guest, number));

		if (!vcpu)
			continue;
		vcpu->guest_machine = guest;
		vcpu->guest_names = guest->tasks;
		vcpu->guest_symbols = guest->formats;
		vcpu->tasks = on_timeline && guest->timelines
				      ? timelines_cpu(guest->timelines, number)
				      : NULL;
	}
}

static bool name_is_taken(const struct session *session, const GPtrArray *vcpus, const char *name)
{
	ptr_array_for_each(const struct vcpu, vcpu, vcpus)
		if (!strcmp(vcpu->guest, name))
			return true;
	return session_find(session, name);
}

static char *untraced_name(const struct session *session, const GPtrArray *vcpus,
			   const char *listed, int32_t lowest_tid)
{
	g_autofree char *wanted = *listed ? g_strdup(listed) : g_strdup_printf("vm-%d", lowest_tid);
	char *name = g_strdup(wanted);

	for (int repeat = 2; name_is_taken(session, vcpus, name); repeat++) {
		g_free(name);
		name = g_strdup_printf("%s#%d", wanted, repeat);
	}
	return name;
}

static bool is_loaded(const struct session *session, const struct dat_guest *listing)
{
	ptr_array_for_each(const struct machine, machine, session->machines)
		if (machine->listing == listing)
			return true;
	return false;
}

static void add_listed(const struct session *session, GPtrArray *vcpus, struct machine *host,
		       const struct dat_guest *listing)
{
	int32_t lowest = INT32_MAX;
	bool any_ran = !host->vms->kvm_buffer;

	for (uint32_t number = 0; number < listing->n_vcpus; number++) {
		const struct vm_thread *thread =
			vm_host_thread(host->vms, listing->host_tids[number]);

		lowest = thread ? MIN(lowest, thread->tid) : lowest;
		any_ran |= thread && thread->has_kvm_events;
	}

	g_autofree char *name = untraced_name(session, vcpus, listing->name, lowest);

	/* With no guest to vouch for them, threads that never entered one are not believed. */
	for (uint32_t number = 0; any_ran && number < listing->n_vcpus; number++)
		vcpu_add(vcpus, host, name, (int)number, listing->host_tids[number]);
}

static void add_unlisted(const struct session *session, GPtrArray *vcpus, struct machine *host)
{
	g_autoptr(GPtrArray) rest = g_ptr_array_new();

	ptr_array_for_each(struct vm_thread, thread, host->vms->threads)
		if (!thread->vcpu && thread->has_kvm_events)
			g_ptr_array_add(rest, thread);

	g_autoptr(GPtrArray) groups = vm_threads_group(rest, host->tasks);

	ptr_array_for_each(const GPtrArray, group, groups) {
		struct vm_thread *const *threads = (struct vm_thread *const *)group->pdata;
		g_autofree char *name = untraced_name(session, vcpus, "", threads[0]->tid);

		for (guint number = 0; number < group->len; number++)
			vcpu_add(vcpus, host, name, (int)number, threads[number]->tid);
	}
}

GPtrArray *session_vcpus(struct session *session, unsigned wants, const struct progress *progress)
{
	if (!session_read(session, WANT_CENSUS | WANT_ALIGNMENT | wants, progress))
		return NULL;

	GPtrArray *vcpus = g_ptr_array_new_with_free_func((GDestroyNotify)vcpu_free);

	ptr_array_for_each(struct machine, guest, session->machines)
		if (guest->host && owner_of_threads(session, guest) == guest)
			add_traced(session, vcpus, guest);
	ptr_array_for_each(struct machine, host, session->machines) {
		array_for_each(const struct dat_guest, listing, host->file->guests)
			if (!is_loaded(session, listing))
				add_listed(session, vcpus, host, listing);
		add_unlisted(session, vcpus, host);
	}
	return vcpus;
}

struct time_range session_range(const struct session *session)
{
	const struct census *census = &session->reference->census;
	const struct session_options *options = &session->options;
	const bool has_events = census->first_ts <= census->last_ts;
	struct time_range range = {options->from, options->to};

	if (options->from == INT64_MIN)
		range.from = MIN(has_events ? census->first_ts : 0, options->to);
	if (options->to == INT64_MAX)
		range.to = MAX(has_events ? census->last_ts : 0, range.from);
	return range;
}

void session_add_advice(const struct session *session, GPtrArray *advice)
{
	ptr_array_for_each(const struct machine, machine, session->machines) {
		const bool is_host = machine == session->reference || machine->vms->threads->len;
		g_autofree char *lack = is_host ? vm_host_advice(machine->vms) : NULL;
		const struct machine *owner = owner_of_threads(session, machine);

		if (owner != machine)
			g_ptr_array_add(
				advice,
				g_strdup_printf(
					"%s: it ran on the vCPU threads of %s, whose "
					"tasks are shown; to see its own, leave that file out",
					machine->file->path, owner->name));
		if (lack && (machine->role != MACHINE_GUEST || machine->vms->threads->len))
			g_ptr_array_add(advice,
					g_strdup_printf("%s: %s", machine->file->path, lack));
	}
}
