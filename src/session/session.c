// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/session.h"

#include <inttypes.h>

#include "base/array.h"
#include "session/clocks.h"

struct session *session_new(const struct session_options *options)
{
	struct session *session = g_new0(struct session, 1);

	session->machines = g_ptr_array_new_with_free_func((GDestroyNotify)machine_free);
	session->options = *options;
	return session;
}

void session_free(struct session *session)
{
	if (!session)
		return;
	g_ptr_array_unref(session->machines);
	g_free(session);
}

struct session *session_reopen(const struct session *session, struct error *err)
{
	struct session *copy = session_new(&session->options);

	ptr_array_for_each(const struct machine, original, session->machines) {
		struct machine *machine = machine_reopen(original, err);

		if (!machine) {
			session_free(copy);
			return NULL;
		}
		machine->kvm = original->kvm;
		machine->manual = original->manual;
		if (original->manual.tids)
			machine->manual.tids = g_array_copy(original->manual.tids);
		g_ptr_array_add(copy->machines, machine);
	}
	session_link(copy);
	return copy;
}

struct machine *session_find(const struct session *session, const char *name)
{
	ptr_array_for_each(struct machine, machine, session->machines)
		if (machine->name && !strcmp(machine->name, name))
			return machine;
	return NULL;
}

void session_keep_guest(struct session *session, const struct machine *guest)
{
	for (guint i = session->machines->len; i--;) {
		const struct machine *machine = session->machines->pdata[i], *kept = guest;

		while (kept && kept != machine)
			kept = kept->host;
		if (!kept && machine != session->reference)
			g_ptr_array_remove_index(session->machines, i);
	}
}

bool session_is_flawed(const struct session *session)
{
	ptr_array_for_each(const struct machine, machine, session->machines)
		if (machine->file->damage->len ||
		    (session->options.clock != CLOCK_MODE_RAW && !machine_is_aligned(machine)))
			return true;
	return false;
}

char *session_sync_problem(const struct session *session, const struct machine *machine)
{
	const struct dat_file *file = machine->file, *reference = session->reference->file;

	if (machine->sync == SYNC_WRONG_PEER && clock_shift_table(&file->time_shift.shift, 0))
		return g_strdup_printf("%s: wrong peer: it was recorded with the host of trace id "
				       "0x%016" PRIx64
				       ", which %s is not; their times do not compare",
				       file->path, file->time_shift.host_id, reference->path);
	if (machine->sync == SYNC_WRONG_PEER)
		return g_strdup_printf(
			"%s: wrong peer: it is the host of another recording than %s; "
			"their times do not compare",
			file->path, reference->path);
	if (machine->host && machine->alignment.stage == ALIGNMENT_UNTRIED)
		return NULL;
	if (machine->sync == SYNC_NO_DATA && machine->alignment.source != SOURCE_NONE)
		return g_strdup_printf(
			"%s: no sync data was recorded; only the refined clock aligns it",
			file->path);
	if (machine->sync == SYNC_NO_DATA) {
		const char *refusal = machine->alignment.refusal;

		return g_strdup_printf(
			"%s: no sync data ties it to %s%s%s, so it stays on its own clock; "
			"record -e kvm on the host and -e sched -e irq -e msr in the guest "
			"over the same few seconds, or both with trace-cmd record -A",
			file->path, (machine->host ? machine->host->file : reference)->path,
			refusal ? ", and " : "", refusal ? refusal : "");
	}
	return NULL;
}

static void warn_of_manual_alignment(const struct machine *guest, GPtrArray *warnings)
{
	const struct machine *host = guest->host;
	const bool own_ticks =
		clock_counts_ticks(guest->file->clock) && guest->clock.scale.mult == 1;

	if (guest->manual.has_offset && guest->clock.n_corrections && own_ticks != host->in_ticks)
		g_ptr_array_add(
			warnings,
			g_strdup_printf("%s: an offset cannot align ticks with nanoseconds; "
					"give the counter's rate with --tsc-khz",
					guest->file->path));
	if (!guest->manual.tids || !host->vms || !host->kvm_buffer)
		return;
	array_for_each(const int32_t, tid, guest->manual.tids) {
		const struct vm_thread *thread = vm_host_thread(host->vms, *tid);

		if (*tid && !(thread && thread->has_kvm_events))
			g_ptr_array_add(
				warnings,
				g_strdup_printf(
					"%s: thread %d, given for a vCPU, never entered a guest",
					guest->file->path, *tid));
	}
}

void session_add_warnings(const struct session *session, GPtrArray *warnings)
{
	ptr_array_for_each(const struct machine, machine, session->machines) {
		const struct dat_file *file = machine->file;
		char *problem = session_sync_problem(session, machine);

		if (problem)
			g_ptr_array_add(warnings, problem);
		if (machine->host)
			warn_of_manual_alignment(machine, warnings);
		for (guint i = 0; i < file->buffers->len; i++)
			if (machine->sources[i].clock != &machine->clock)
				g_ptr_array_add(
					warnings,
					g_strdup_printf("%s: buffer %s is on the clock %s, not %s; "
							"its times are shown as stored",
							file->path, dat_file_buffer(file, i)->name,
							dat_file_buffer(file, i)->clock,
							file->clock));
		ptr_array_for_each(const char, damage, file->damage)
			g_ptr_array_add(warnings, g_strdup(damage));
	}
}
