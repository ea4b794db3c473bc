// SPDX-License-Identifier: LGPL-2.1-or-later
/* Who is whose host, and what follows from that: roles, names and clocks. */
#include "base/array.h"
#include "session/session.h"

#define USEC_PER_SEC 1000000

static bool descends_from(const struct machine *machine, const struct machine *ancestor)
{
	while (machine && machine != ancestor)
		machine = machine->host;
	return machine;
}

static void find_hosts(const GPtrArray *machines)
{
	ptr_array_for_each(struct machine, machine, machines)
		machine->host = NULL;
	ptr_array_for_each(struct machine, guest, machines)
		ptr_array_for_each(struct machine, host, machines)
			if (!guest->host && machine_is_host_of(host, guest) &&
			    !descends_from(host, guest))
				guest->host = host;
	ptr_array_for_each(struct machine, machine, machines)
		if (machine_depth(machine) >= CLOCK_MAX_NESTING)
			machine->host = NULL;
	ptr_array_for_each(struct machine, machine, machines)
		machine->listing =
			machine->host ? dat_file_guest(machine->host->file, machine->file->trace_id)
				      : NULL;
}

static bool has_guests(const GPtrArray *machines, const struct machine *host)
{
	ptr_array_for_each(const struct machine, machine, machines)
		if (machine->host == host)
			return true;
	return false;
}

static enum machine_role own_role(const GPtrArray *machines, struct machine *machine)
{
	if (machine->host || machine_has_samples(machine))
		return MACHINE_GUEST;
	return has_guests(machines, machine) || machine_runs_guests(machine) ? MACHINE_HOST
									     : MACHINE_ALONE;
}

/* A host before a guest that has guests of its own, and that before the rest. */
static struct machine *choose_reference(const GPtrArray *machines)
{
	struct machine *best = NULL;
	int best_rank = -1;

	ptr_array_for_each(struct machine, machine, machines) {
		const int rank = 4 * (machine->role == MACHINE_HOST) +
				 2 * has_guests(machines, machine) +
				 (machine->role == MACHINE_ALONE);

		if (!machine->host && rank > best_rank) {
			best = machine;
			best_rank = rank;
		}
	}
	return best;
}

static enum machine_sync sync_of(const struct machine *machine, const struct machine *reference)
{
	const bool sampled = machine_has_samples(machine);

	if (machine->host)
		return sampled ? SYNC_RECORDED : SYNC_NO_DATA;
	if (sampled)
		return machine_has_samples(reference) && reference->file->time_shift.host_id ==
								 machine->file->time_shift.host_id
			       ? SYNC_HOST_ABSENT
			       : SYNC_WRONG_PEER;
	if (machine == reference)
		return SYNC_REFERENCE;
	return machine->role == MACHINE_HOST ? SYNC_WRONG_PEER : SYNC_NO_DATA;
}

/* "trace-vm0.dat" is "vm0". */
static char *name_from_path(const char *path)
{
	static const char prefix[] = "trace-", suffix[] = ".dat";
	g_autofree char *base = g_path_get_basename(path);
	const size_t length = strlen(base);

	if (length > strlen(suffix) && !g_ascii_strcasecmp(base + length - strlen(suffix), suffix))
		base[length - strlen(suffix)] = '\0';

	const bool prefixed =
		!g_ascii_strncasecmp(base, prefix, strlen(prefix)) && base[strlen(prefix)];

	return g_strdup(prefixed ? base + strlen(prefix) : base);
}

static void give_name(const struct session *session, struct machine *machine)
{
	const bool listed = machine->listing && *machine->listing->name;
	g_autofree char *wanted = machine->role == MACHINE_HOST ? g_strdup("host")
				  : listed			? g_strdup(machine->listing->name)
					   : name_from_path(machine->file->path);
	char *name = g_strdup(wanted);

	for (int repeat = 2; session_find(session, name); repeat++) {
		g_free(name);
		name = g_strdup_printf("%s#%d", wanted, repeat);
	}
	machine->name = name;
}

static bool is_tsc(const char *clock)
{
	return !strcmp(clock, "x86-tsc") || !strcmp(clock, "tsc2nsec");
}

static bool counts_ticks(const char *clock)
{
	return is_tsc(clock) || !strcmp(clock, "ppc-tb") || !strcmp(clock, "counter") ||
	       !strcmp(clock, "uptime");
}

/* From a machine's own ticks to nanoseconds. A guest that names no rate has its host's. */
static struct clock_scale rate_of(const struct session *session, const struct machine *machine)
{
	const struct dat_file *file = machine->file;

	while (!file->tsc_mult && is_tsc(file->clock) && machine->host &&
	       is_tsc(machine->host->file->clock)) {
		machine = machine->host;
		file = machine->file;
	}
	if (file->tsc_mult)
		return (struct clock_scale){file->tsc_mult, file->tsc_shift, 1, 0};
	if (counts_ticks(file->clock) && session->options.tsc_khz)
		return (struct clock_scale){USEC_PER_SEC, 0, session->options.tsc_khz, 0};
	return clock_map_identity.scale;
}

struct clock_map session_clock(const struct session *session, const struct machine *machine,
			       enum clock_mode mode)
{
	struct clock_map map = {0};
	__int128 offset = 0;

	/* An OFFSET is the user's wish, so all count; a DATE fits only the clock it was taken on.
	 */
	for (;; machine = machine->host) {
		const bool shifted = mode != CLOCK_MODE_RAW && machine_has_samples(machine);

		offset += machine->file->offset_ns;
		if (shifted)
			map.shifts[map.n_shifts++] = &machine->file->time_shift.shift;
		else
			offset += machine->file->date_ns;
		if (!shifted || !machine->host)
			break;
	}
	map.scale = rate_of(session, machine);
	map.scale.offset = clock_saturate(offset);
	return map;
}

static void set_clock(const struct session *session, struct machine *machine)
{
	const struct dat_file *file = machine->file;
	const struct clock_map clock = session_clock(session, machine, session->options.clock);

	if (!clock_map_equal(&clock, &machine->clock))
		machine->census.complete = false;
	machine->clock = clock;
	machine->in_ticks = counts_ticks(file->clock) && clock.scale.mult == 1;

	/* An instance can have a clock of its own, which the file's sync data does not describe. */
	for (guint i = 1; i < file->buffers->len; i++) {
		const char *own = dat_file_buffer(file, i)->clock;
		const bool foreign = strcmp(own, file->clock) != 0 &&
				     !(is_tsc(own) && is_tsc(file->clock)) &&
				     dat_file_buffer(file, 0)->cpus->len;

		machine->sources[i].clock = foreign ? &clock_map_identity : &machine->clock;
	}
}

void session_link(struct session *session)
{
	const GPtrArray *machines = session->machines;

	find_hosts(machines);
	ptr_array_for_each(struct machine, machine, machines) {
		machine->role = own_role(machines, machine);
		g_clear_pointer(&machine->name, g_free);
	}

	struct machine *reference = session->reference = choose_reference(machines);

	if (!reference)
		return;
	ptr_array_for_each(struct machine, machine, machines) {
		machine->sync = sync_of(machine, reference);
		/* What is opened with a host, and is no host, was recorded apart from it. */
		if (machine->role == MACHINE_ALONE && reference->role == MACHINE_HOST) {
			machine->role = MACHINE_GUEST;
			machine->host = reference;
		}
	}
	give_name(session, reference);
	ptr_array_for_each(struct machine, machine, machines) {
		if (machine != reference)
			give_name(session, machine);
		set_clock(session, machine);
	}
}
