// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/open.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/array.h"
#include "session/peers.h"

struct gathering {
	struct session *all;
	struct peers_index *index; /* of the machines that the paths hold */
	GHashTable *named;	   /* the set of those that were named one by one */
	struct opened *opened;
};

static void warn(struct opened *opened, char *warning)
{
	g_ptr_array_add(opened->warnings, warning);
}

/* Returns the machine if it is new. */
static struct machine *gather_file(struct gathering *gathering, const char *path, bool named)
{
	struct error err;
	struct machine *machine = machine_open(path, &err);

	if (!machine) {
		warn(gathering->opened, g_strdup(err.text));
		gathering->opened->flawed |= named || dat_file_sniff(path);
		return NULL;
	}

	const struct machine *copy = peers_index_find_copy(gathering->index, machine);

	if (!copy) {
		g_ptr_array_add(gathering->all->machines, machine);
		peers_index_add(gathering->index, machine);
		return machine;
	}
	if (!dat_file_is_same(copy->file, machine->file))
		warn(gathering->opened,
		     g_strdup_printf("%s: left out: it has the same trace id as %s", path,
				     copy->file->path));
	machine_free(machine);
	return NULL;
}

static int gather_folder(struct gathering *gathering, const char *folder, struct error *err)
{
	g_autoptr(GPtrArray) paths = folder_paths(folder, gathering->index, err);

	if (!paths)
		return -EIO;
	/* trace-cmd keeps the previous recording's host file as ".dat.old". */
	ptr_array_for_each(const char, path, paths)
		if (!path_has_suffix(path, ".dat.old") && path_may_be_trace(path))
			gather_file(gathering, path, false);
	return 0;
}

static int gather(struct gathering *gathering, char **paths, struct error *err)
{
	g_autoptr(GPtrArray) folders = g_ptr_array_new();
	GPtrArray *warnings = gathering->opened->warnings;

	/* Files first: of two copies, the one that was named wins. */
	for (char **path = paths; *path; path++) {
		struct machine *machine;
		struct stat status;

		if (stat(*path, &status))
			return error_set(err, -ENOENT, "%s: %s", *path, g_strerror(errno));
		if (S_ISDIR(status.st_mode))
			g_ptr_array_add(folders, *path);
		else if ((machine = gather_file(gathering, *path, true)))
			g_hash_table_add(gathering->named, machine);
	}
	ptr_array_for_each(const char, folder, folders)
		if (gather_folder(gathering, folder, err))
			return -EIO;
	if (gathering->all->machines->len)
		return 0;
	if (!warnings->len)
		return error_set(err, -ENODATA, "%s: the folder holds no trace-cmd recording",
				 *paths);

	g_autofree char *cause = g_ptr_array_steal_index(warnings, warnings->len - 1);

	return error_set(err, -ENODATA, "%s", cause);
}

static bool is_named(const struct gathering *gathering, const struct machine *machine)
{
	return g_hash_table_contains(gathering->named, machine);
}

/* The outermost of the machines that trace ids tie this one to. */
static const struct machine *outermost(const struct machine *machine)
{
	while (machine->host && machine_is_host_of(machine->host, machine))
		machine = machine->host;
	return machine;
}

/* With one host, all else is shown beside it. With none, only what was named together is. */
static bool is_one_session(const struct gathering *gathering)
{
	bool all_named = true;
	int n_hosts = 0;

	/* Only events could tell a guest that was recorded apart from another host. */
	if (gathering->all->options.headers_only)
		return false;
	ptr_array_for_each(const struct machine, machine, gathering->all->machines) {
		n_hosts += machine->role == MACHINE_HOST;
		all_named &= machine->host || is_named(gathering, machine);
	}
	return n_hosts == 1 || (!n_hosts && all_named);
}

static void warn_of_wrong_peers(const struct gathering *gathering)
{
	const struct machine *other = NULL;

	ptr_array_for_each(const struct machine, host, gathering->all->machines)
		if (host->role == MACHINE_HOST && is_named(gathering, host))
			other = host;
	ptr_array_for_each(const struct machine, guest, gathering->all->machines) {
		const struct machine *own = outermost(guest);

		if (!other || !is_named(gathering, guest) || guest->role != MACHINE_GUEST ||
		    own->role != MACHINE_HOST || is_named(gathering, own))
			continue;
		warn(gathering->opened,
		     g_strdup_printf("%s: wrong peer: it was recorded with %s, not with %s",
				     guest->file->path, own->file->path, other->file->path));
		gathering->opened->flawed = true;
	}
}

static void warn_of_missing_peers(struct opened *opened, const struct session *session)
{
	g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);

	ptr_array_for_each(const struct machine, guest, session->machines)
		g_hash_table_add(present, (void *)guest->listing);
	ptr_array_for_each(const struct machine, machine, session->machines) {
		const struct dat_file *file = machine->file;

		if (machine->sync == SYNC_HOST_ABSENT)
			warn(opened, g_strdup_printf("%s: its host's file (trace id 0x%016" PRIx64
						     ") was not found beside it",
						     file->path, file->time_shift.host_id));
		array_for_each(const struct dat_guest, listing, file->guests)
			if (!g_hash_table_contains(present, listing))
				warn(opened,
				     g_strdup_printf("%s: the file of its guest %s%s(trace id "
						     "0x%016" PRIx64 ") was not found beside it",
						     file->path, listing->name,
						     *listing->name ? " " : "", listing->trace_id));
	}
}

/* Hosts before their guests; otherwise by name, whatever the order of the arguments. */
static int compare_machines(const void *left, const void *right)
{
	const struct machine *a = *(struct machine *const *)left,
			     *b = *(struct machine *const *)right;
	g_autofree char *a_name = g_path_get_basename(a->file->path);
	g_autofree char *b_name = g_path_get_basename(b->file->path);
	int order = (b->role == MACHINE_HOST) - (a->role == MACHINE_HOST);

	if (!order)
		order = machine_depth(a) - machine_depth(b);
	if (!order)
		order = strverscmp(a_name, b_name);
	return order ? order : strverscmp(a->file->path, b->file->path);
}

static void split(struct gathering *gathering)
{
	GPtrArray *machines = gathering->all->machines, *sessions = gathering->opened->sessions;
	g_autoptr(GHashTable) by_top = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_absent_id = g_hash_table_new(g_int64_hash, g_int64_equal);

	session_link(gathering->all);
	g_ptr_array_sort(machines, compare_machines);

	const bool one = is_one_session(gathering);

	warn_of_wrong_peers(gathering);
	ptr_array_for_each(struct machine, machine, machines) {
		const struct machine *top = outermost(machine);
		const uint64_t *absent_id = &top->file->time_shift.host_id;
		/* Guests that name one host were recorded together, even if it is absent. */
		GHashTable *homes = !one && *absent_id ? by_absent_id : by_top;
		void *key = one ? NULL : *absent_id ? (void *)absent_id : (void *)top;
		struct session *home = g_hash_table_lookup(homes, key);

		if (!home) {
			home = session_new(&gathering->all->options);
			g_ptr_array_add(sessions, home);
			g_hash_table_insert(homes, key, home);
		}
		g_ptr_array_add(home->machines, machine);
	}
	g_free(g_ptr_array_steal(machines, NULL));
}

static int apply_by_hand(struct session *session, char **settings, const char *option,
			 const char *form, bool (*parse)(struct manual_alignment *, const char *),
			 struct error *err)
{
	for (; settings && *settings; settings++) {
		const char *equals = strrchr(*settings, '=');
		g_autofree char *name = equals ? g_strndup(*settings, equals - *settings) : NULL;
		struct machine *guest = name ? session_find(session, name) : NULL;

		if (name && (!guest || guest == session->reference))
			return error_set(err, -EINVAL, "%s: there is no guest \"%s\" with a host",
					 option, name);
		if (!guest || !parse(&guest->manual, equals + 1))
			return error_set(err, -EINVAL, "%s takes GUEST=%s, not \"%s\"", option,
					 form, *settings);
		if (guest->manual.tids && (int)guest->manual.tids->len > guest->file->n_cpus)
			return error_set(err, -EINVAL, "--map: %s has only %d vCPUs", name,
					 guest->file->n_cpus);
	}
	return 0;
}

static int request_apply(const struct request *request, struct session *session, struct error *err)
{
	if (request_options(request, session->reference->in_ticks, &session->options, err) ||
	    apply_by_hand(session, request->offsets, "--offset", "NS",
			  manual_alignment_parse_offset, err) ||
	    apply_by_hand(session, request->maps, "--map", "TID,TID,... with no thread twice",
			  manual_alignment_parse_map, err))
		return -EINVAL;
	session_link(session);
	return 0;
}

int sessions_open(const struct request *request, struct opened *opened, struct error *err)
{
	g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
	struct gathering gathering = {session_new(&session_default_options), peers_index_new(NULL),
				      named, opened};
	struct request untimed = *request;

	*opened = (struct opened){
		.sessions = g_ptr_array_new_with_free_func((GDestroyNotify)session_free),
		.warnings = g_ptr_array_new_with_free_func(g_free),
	};
	/* What a time means depends on the files, so those are read last. */
	untimed.from = untimed.to = NULL;

	int status = request_options(&untimed, false, &gathering.all->options, err);

	if (!status)
		status = gather(&gathering, request->paths, err);
	g_clear_pointer(&gathering.index, peers_index_free);
	if (!status && !request->no_peers)
		g_ptr_array_extend_and_steal(
			gathering.all->machines,
			peers_beside(gathering.all->machines, opened->warnings));
	if (!status)
		split(&gathering);
	session_free(gathering.all);
	ptr_array_for_each(struct session, session, opened->sessions) {
		session_link(session);
		if (!request->no_peers)
			warn_of_missing_peers(opened, session);
		if (!status)
			status = request_apply(request, session, err);
	}
	return status;
}

void opened_clear(struct opened *opened)
{
	g_clear_pointer(&opened->sessions, g_ptr_array_unref);
	g_clear_pointer(&opened->warnings, g_ptr_array_unref);
}

int opened_ambiguous(const struct opened *opened, struct error *err)
{
	g_autoptr(GString) hosts = g_string_new(NULL);
	bool any_host = false;

	ptr_array_for_each(const struct session, session, opened->sessions)
		any_host |= session->reference->role == MACHINE_HOST;
	ptr_array_for_each(const struct session, session, opened->sessions)
		if (!any_host || session->reference->role != MACHINE_ALONE)
			g_string_append_printf(hosts, "%s%s", hosts->len ? ", " : "",
					       session->reference->file->path);
	return error_set(err, -EINVAL,
			 "these are different recordings; with any guests that were recorded apart "
			 "from it, name one of: %s",
			 hosts->str);
}

int session_requested_guest(const struct session *session, const struct request *request,
			    struct machine **guest, struct error *err)
{
	g_autoptr(GString) names = g_string_new(NULL);

	*guest = request->guest ? session_find(session, request->guest) : NULL;
	if (*guest || !request->guest)
		return 0;
	ptr_array_for_each(const struct machine, machine, session->machines)
		g_string_append_printf(names, "%s%s", names->len ? ", " : "", machine->name);
	return error_set(err, -EINVAL, "there is no guest \"%s\"; the machines are: %s",
			 request->guest, names->str);
}
