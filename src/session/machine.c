// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/machine.h"

#include "base/array.h"
#include "vm/kvm_events.h"

struct machine *machine_open(const char *path, struct error *err)
{
	struct dat_file *file = dat_file_open(path, err);

	if (!file)
		return NULL;

	struct machine *machine = g_new0(struct machine, 1);

	machine->file = file;
	machine->clock = clock_map_identity;
	machine->sources = g_new(struct dat_source, file->buffers->len);
	for (guint i = 0; i < file->buffers->len; i++)
		machine->sources[i] = (struct dat_source){file, dat_file_buffer(file, i),
							  &machine->clock, machine};
	return machine;
}

void machine_free(struct machine *machine)
{
	if (!machine)
		return;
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

bool machine_has_samples(const struct machine *machine)
{
	return clock_shift_table(&machine->file->time_shift.shift, 0);
}

bool machine_has_events_in(const struct machine *machine, int64_t from, int64_t to)
{
	struct dat_merge *merge = dat_merge_new(machine->sources, machine->file->buffers->len);

	dat_merge_set_range(merge, from, to);

	const bool found = dat_merge_next_unsorted(merge);

	dat_merge_free(merge);
	return found;
}

static bool holds_event(struct machine *machine, int id)
{
	struct dat_merge *merge = dat_merge_new(machine->sources, machine->file->buffers->len);
	bool found = false;

	for (const GArray *spans; !found && (spans = dat_merge_next_unsorted(merge));)
		array_for_each(const struct dat_span, span, spans)
			for (const struct dat_event *event = span->begin; event < span->end;
			     event++)
				found |= event->id == id;
	dat_merge_free(merge);
	return found;
}

bool machine_runs_guests(struct machine *machine)
{
	if (machine->file->guests->len)
		return true;
	if (machine->kvm == KVM_UNKNOWN) {
		const int id = kvm_entry_id(machine_formats(machine));

		machine->kvm = id >= 0 && holds_event(machine, id) ? KVM_PRESENT : KVM_ABSENT;
	}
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

int32_t machine_vcpu_thread(const struct machine *machine, int vcpu)
{
	const struct dat_guest *listing = machine->listing;

	return listing && (uint32_t)vcpu < listing->n_vcpus ? listing->host_tids[vcpu] : 0;
}

const char *machine_role_name(enum machine_role role)
{
	static const char *const names[] = {"alone", "host", "guest"};

	return names[role];
}

const char *machine_sync_name(enum machine_sync sync)
{
	static const char *const names[] = {"reference", "recorded", "host absent", "no sync data",
					    "wrong peer"};

	return names[sync];
}
