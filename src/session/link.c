// SPDX-License-Identifier: LGPL-2.1-or-later
/* Who is whose host, and what follows from that: roles, names and clocks. */
#include "base/array.h"
#include "session/clocks.h"
#include "session/peers.h"

static bool descends_from(const struct machine *machine, const struct machine *ancestor)
{
	while (machine && machine != ancestor)
		machine = machine->host;
	return machine;
}

static void find_host(const struct peers_index *index, struct machine *guest)
{
	g_autoptr(GPtrArray) peers = peers_index_peers(index, guest);

	ptr_array_for_each(struct machine, host, peers)
		if (!guest->host && machine_is_host_of(host, guest) && !descends_from(host, guest))
			guest->host = host;
}

static void find_hosts(const GPtrArray *machines)
{
	g_autoptr(PeersIndex) index = peers_index_new(machines);

	ptr_array_for_each(struct machine, machine, machines)
		machine->host = NULL;
	ptr_array_for_each(struct machine, guest, machines)
		find_host(index, guest);
	ptr_array_for_each(struct machine, machine, machines)
		if (machine_depth(machine) >= CLOCK_MAX_NESTING - 1)
			machine->host = NULL;
	ptr_array_for_each(struct machine, machine, machines)
		machine->listing =
			machine->host ? dat_file_guest(machine->host->file, machine->file->trace_id)
				      : NULL;
}

static enum machine_role own_role(const struct session *session, GHashTable *hosts,
				  struct machine *machine)
{
	if (machine->host || machine_has_samples(machine))
		return MACHINE_GUEST;
	if (g_hash_table_contains(hosts, machine) || machine->file->guests->len)
		return MACHINE_HOST;
	return !session->options.headers_only && machine_runs_guests(machine) ? MACHINE_HOST
									      : MACHINE_ALONE;
}

/* A host before a guest that has guests of its own, and that before the rest. */
static struct machine *choose_reference(const GPtrArray *machines, GHashTable *hosts)
{
	struct machine *best = NULL;
	int best_rank = -1;

	ptr_array_for_each(struct machine, machine, machines) {
		const int rank = 4 * (machine->role == MACHINE_HOST) +
				 2 * g_hash_table_contains(hosts, machine) +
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

/* What is opened with a host, and is no host, may have been recorded apart from it. */
static bool may_belong_to(const struct machine *machine, const struct machine *reference)
{
	return machine->manual.has_offset ||
	       (machine->role != MACHINE_HOST && reference->role == MACHINE_HOST);
}

/* "trace-vm0.dat" is "vm0". */
static char *name_from_path(const char *path)
{
	static const char prefix[] = "trace-", suffix[] = ".dat";
	g_autofree char *base = g_path_get_basename(path);
	const size_t length = strlen(base);

	if (length > strlen(suffix) && path_has_suffix(base, suffix))
		base[length - strlen(suffix)] = '\0';

	const bool prefixed =
		!g_ascii_strncasecmp(base, prefix, strlen(prefix)) && base[strlen(prefix)];

	return g_strdup(prefixed ? base + strlen(prefix) : base);
}

/* `names` holds each name that is taken, and the last number that a repeat of it got. */
static void give_name(GHashTable *names, struct machine *machine)
{
	const bool listed = machine->listing && *machine->listing->name;
	g_autofree char *wanted = machine->role == MACHINE_HOST ? g_strdup("host")
				  : listed			? g_strdup(machine->listing->name)
					   : name_from_path(machine->file->path);
	char *name = g_strdup(wanted);
	int repeat = GPOINTER_TO_INT(g_hash_table_lookup(names, wanted));

	while (g_hash_table_contains(names, name)) {
		g_free(name);
		name = g_strdup_printf("%s#%d", wanted, ++repeat);
	}
	/* The table keeps the key that it has. */
	if (repeat)
		g_hash_table_insert(names, wanted, GINT_TO_POINTER(repeat));
	g_hash_table_insert(names, name, GINT_TO_POINTER(1));
	machine->name = name;
}

void session_link(struct session *session)
{
	const GPtrArray *machines = session->machines;
	g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

	find_hosts(machines);
	ptr_array_for_each(struct machine, machine, machines)
		g_hash_table_add(hosts, machine->host);
	ptr_array_for_each(struct machine, machine, machines) {
		machine->role = own_role(session, hosts, machine);
		g_clear_pointer(&machine->name, g_free);
	}

	struct machine *reference = session->reference = choose_reference(machines, hosts);

	if (!reference)
		return;
	ptr_array_for_each(struct machine, machine, machines) {
		machine->sync = sync_of(machine, reference);
		if (machine != reference && !machine->host && !session->options.headers_only &&
		    may_belong_to(machine, reference)) {
			machine->role = MACHINE_GUEST;
			machine->host = reference;
		}
	}
	give_name(names, reference);
	ptr_array_for_each(struct machine, machine, machines)
		if (machine != reference)
			give_name(names, machine);
	for (int depth = 0; depth < CLOCK_MAX_NESTING; depth++)
		ptr_array_for_each(struct machine, machine, machines)
			if (machine_depth(machine) == depth)
				machine_set_clock(session, machine);
	ptr_array_for_each(struct machine, machine, machines)
		if (!machine_has_samples(machine) && machine->host && machine->clock.n_corrections)
			machine->sync = SYNC_FOUND;
}
