// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/machine.h"

#include <stdatomic.h>

#include "base/array.h"
#include "vm/packets.h"

static struct machine *machine_new(struct dat_file *file)
{
	static int n_opened;

	if (!file)
		return NULL;

	struct machine *machine = g_new0(struct machine, 1);

	machine->file = file;
	machine->serial = g_atomic_int_add(&n_opened, 1);
	machine->clock = clock_map_identity;
	alignment_clear(&machine->alignment);
	machine->sources = g_new(struct dat_source, file->buffers->len);
	for (guint i = 0; i < file->buffers->len; i++)
		machine->sources[i] = (struct dat_source){file, dat_file_buffer(file, i),
							  &machine->clock, machine};
	return machine;
}

struct machine *machine_open(const char *path, struct error *err)
{
	return machine_new(dat_file_open(path, err));
}

struct machine *machine_reopen(const struct machine *machine, struct error *err)
{
	return machine_new(dat_file_reopen(machine->file, err));
}

void machine_free(struct machine *machine)
{
	if (!machine)
		return;
	machine_forget_times(machine);
	alignment_clear(&machine->alignment);
	manual_alignment_clear(&machine->manual);
	dat_printer_free(machine->printer);
	dat_tasks_free(machine->tasks);
	dat_formats_free(machine->formats);
	dat_file_close(machine->file);
	g_free(machine->sources);
	g_free(machine->name);
	g_free(machine);
}

struct dat_formats *machine_formats(struct machine *machine)
{
	if (!machine->formats)
		machine->formats = dat_formats_new(machine->file);
	return machine->formats;
}

struct dat_tasks *machine_tasks(struct machine *machine)
{
	if (!machine->tasks)
		machine->tasks = dat_tasks_new(machine->file, machine_formats(machine));
	return machine->tasks;
}

struct dat_printer *machine_printer(struct machine *machine)
{
	if (!machine->printer)
		machine->printer = dat_printer_new(machine_formats(machine));
	return machine->printer;
}

void machine_forget_times(struct machine *machine)
{
	machine->census.complete = false;
	g_clear_pointer(&machine->vms, vm_host_free);
	g_clear_pointer(&machine->timelines, timelines_free);
	g_clear_pointer(&machine->packets, packet_log_free);
}

struct dat_merge *machine_merge(const struct machine *machine)
{
	return dat_merge_new(machine->sources, machine->file->buffers->len);
}

GArray *machine_sources_on(const struct machine *machine, const struct clock_map *clock)
{
	GArray *sources = g_array_new(FALSE, FALSE, sizeof(struct dat_source));

	for (guint i = 0; i < machine->file->buffers->len; i++) {
		struct dat_source source = machine->sources[i];

		source.clock = clock;
		if (machine->sources[i].clock == &machine->clock)
			g_array_append_val(sources, source);
	}
	return sources;
}

void machine_observe(const struct machine *machine, const struct clock_map *clock,
		     const struct dat_observer *observer, GArray **losses)
{
	g_autoptr(GArray) sources = machine_sources_on(machine, clock);
	struct dat_merge *merge = dat_merge_new((struct dat_source *)sources->data, sources->len);

	dat_merge_add_observer(merge, observer);
	while (dat_merge_next_unsorted(merge))
		;
	if (losses)
		*losses = g_array_copy((GArray *)dat_merge_losses(merge));
	dat_merge_free(merge);
}

const struct clock_shift *machine_samples(const struct machine *machine)
{
	static const struct clock_shift none;

	return machine->host && !machine_is_host_of(machine->host, machine)
		       ? &none
		       : &machine->file->time_shift.shift;
}

bool machine_has_samples(const struct machine *machine)
{
	return clock_shift_table(machine_samples(machine), 0);
}

bool machine_has_events_in(const struct machine *machine, int64_t from, int64_t to)
{
	struct dat_merge *merge = machine_merge(machine);

	dat_merge_set_range(merge, from, to);

	const bool found = dat_merge_next_unsorted(merge);

	dat_merge_free(merge);
	return found;
}

struct host_signs {
	struct kvm_events *kvm;
	struct packet_log *packets;
	atomic_bool found;
};

static void signs_seek(void *context, const struct dat_run *run)
{
	struct host_signs *signs = context;
	bool found = false;

	for (const struct dat_event *event = run->events, *end = event + run->n_events; event < end;
	     event++)
		found |= (EVENT_BIT(kvm_event_kind(signs->kvm, event)) & KVM_KINDS) ||
			 (signs->packets && packet_is_from_host(signs->packets, event));
	if (found)
		signs->found = true;
}

static bool acts_as_host(struct machine *machine)
{
	g_autofree struct kvm_events *kvm = kvm_events_new(machine_formats(machine));
	struct host_signs signs = {.kvm = kvm,
				   .packets = packet_log_new(machine_formats(machine), true)};

	if (kvm->entry_id < 0 && kvm->exit_id < 0 && !signs.packets)
		return false;

	struct dat_merge *merge = machine_merge(machine);

	dat_merge_add_observer(merge,
			       &(struct dat_observer){.context = &signs, .inspect = signs_seek});
	while (!signs.found && dat_merge_next_unsorted(merge))
		;
	dat_merge_free(merge);
	packet_log_free(signs.packets);
	return signs.found;
}

bool machine_runs_guests(struct machine *machine)
{
	if (machine->file->guests->len)
		return true;
	if (machine->kvm == KVM_UNKNOWN)
		machine->kvm = acts_as_host(machine) ? KVM_PRESENT : KVM_ABSENT;
	return machine->kvm == KVM_PRESENT;
}

bool machine_is_host_of(const struct machine *host, const struct machine *guest)
{
	const uint64_t host_id = host->file->trace_id, named_id = guest->file->time_shift.host_id;

	if (host == guest)
		return false;
	/* Samples against one host say nothing about another, whatever that one lists. */
	if (host_id && named_id)
		return host_id == named_id;
	return dat_file_guest(host->file, guest->file->trace_id);
}

int machine_depth(const struct machine *machine)
{
	int depth = 0;

	while ((machine = machine->host))
		depth++;
	return depth;
}

bool machine_is_aligned(const struct machine *machine)
{
	for (; machine; machine = machine->host)
		if (machine->sync == SYNC_NO_DATA || machine->sync == SYNC_WRONG_PEER)
			return false;
	return true;
}

int machine_n_vcpus(const struct machine *machine)
{
	if (machine->role != MACHINE_GUEST)
		return 0;
	return MAX(machine->file->n_cpus, machine->listing ? (int)machine->listing->n_vcpus : 0);
}

int32_t machine_listed_thread(const struct machine *machine, int vcpu)
{
	const struct dat_guest *listing = machine->listing;

	return listing && (uint32_t)vcpu < listing->n_vcpus ? listing->host_tids[vcpu] : 0;
}

int32_t machine_vcpu_thread(const struct machine *machine, int vcpu)
{
	return vcpu < machine->alignment.n_vcpus ? machine->alignment.vcpus[vcpu].tid
						 : machine_listed_thread(machine, vcpu);
}

const char *machine_role_name(enum machine_role role)
{
	static const char *const names[] = {"alone", "host", "guest"};

	return names[role];
}

const char *machine_sync_name(enum machine_sync sync)
{
	static const char *const names[] = {"reference", "recorded",	 "host absent",
					    "found",	 "no sync data", "wrong peer"};

	return names[sync];
}
