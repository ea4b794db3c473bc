// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/peers.h"

#include <dirent.h>
#include <stdlib.h>

#include "base/array.h"

static bool is_new_file(const char *path, const struct peers_index *known)
{
	struct stat status;

	return stat(path, &status) ||
	       (S_ISREG(status.st_mode) && !peers_index_has_file(known, &status));
}

GPtrArray *folder_paths(const char *folder, const struct peers_index *known, struct error *err)
{
	struct dirent **entries;
	const int n_entries = scandir(folder, &entries, NULL, versionsort);

	if (n_entries < 0) {
		error_describe(err, "%s: %s", folder, g_strerror(errno));
		return NULL;
	}

	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	for (int i = 0; i < n_entries; i++) {
		const char *name = entries[i]->d_name;
		g_autofree char *path =
			strcmp(folder, ".") ? g_build_filename(folder, name, NULL) : g_strdup(name);

		if (entries[i]->d_type != DT_DIR && is_new_file(path, known))
			g_ptr_array_add(paths, g_steal_pointer(&path));
		free(entries[i]);
	}
	free((void *)entries);
	return paths;
}

bool path_has_suffix(const char *path, const char *suffix)
{
	const size_t length = strlen(path), wanted = strlen(suffix);

	return length >= wanted && !g_ascii_strcasecmp(path + length - wanted, suffix);
}

bool path_may_be_trace(const char *path)
{
	return path_has_suffix(path, ".dat") || dat_file_sniff(path);
}

struct search {
	struct peers_index *known;	/* the machines given, and those found */
	struct peers_index *candidates; /* all others beside them */
	GPtrArray *opened;		/* the same, in order */
	GPtrArray *failures;		/* about traces that could not be opened */
	GHashTable *folders;		/* those already read, by real path */
};

static void read_folder_of(struct search *search, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	char *real = realpath(folder, NULL);
	struct error err;

	if (!real || !g_hash_table_add(search->folders, real))
		return;

	g_autoptr(GPtrArray) paths = folder_paths(folder, search->known, &err);

	if (!paths)
		return;
	ptr_array_for_each(const char, beside, paths) {
		if (!path_may_be_trace(beside))
			continue;

		struct machine *machine = machine_open(beside, &err);

		if (machine) {
			g_ptr_array_add(search->opened, machine);
			peers_index_add(search->candidates, machine);
		} else {
			g_ptr_array_add(search->failures, g_strdup(err.text));
		}
	}
}

/* A symlink's peers may lie beside the link, or beside its target. */
static void read_folders_of(struct search *search, const struct dat_file *file)
{
	if (!file->trace_id && !file->guests->len && !file->time_shift.host_id)
		return;
	read_folder_of(search, file->path);

	char *target =
		g_file_test(file->path, G_FILE_TEST_IS_SYMLINK) ? realpath(file->path, NULL) : NULL;

	if (target)
		read_folder_of(search, target);
	free(target);
}

static size_t common_prefix(const char *a, const char *b)
{
	size_t length = 0;

	while (a[length] && a[length] == b[length])
		length++;
	return length;
}

/* Of copies that share a trace id, the one named most like its peer is the one meant. */
static bool is_named_closer(const char *path, const char *rival, const char *peer)
{
	const size_t shared = common_prefix(path, peer), rivals = common_prefix(rival, peer);

	return shared != rivals ? shared > rivals : strlen(path) < strlen(rival);
}

static struct machine *choose_copy(const struct search *search, const struct machine *machine,
				   struct machine *peer, GPtrArray *warnings)
{
	const GPtrArray *copies = peers_index_with_id(search->candidates, peer->file->trace_id);

	ptr_array_for_each(struct machine, copy, copies)
		if (machines_are_peers(machine, copy) &&
		    is_named_closer(copy->file->path, peer->file->path, machine->file->path))
			peer = copy;
	ptr_array_for_each(const struct machine, other, copies)
		if (!dat_file_is_same(other->file, peer->file)) {
			g_ptr_array_add(
				warnings,
				g_strdup_printf("%s was taken as the peer; %s has the same "
						"trace id, so name it if you meant that one",
						peer->file->path, other->file->path));
			break;
		}
	return peer;
}

static bool lacks_peer(const struct search *search, const struct dat_file *file)
{
	array_for_each(const struct dat_guest, listing, file->guests)
		if (!peers_index_with_id(search->known, listing->trace_id)->len)
			return true;
	return file->time_shift.host_id &&
	       !peers_index_with_id(search->known, file->time_shift.host_id)->len;
}

/* A broken file is of no interest, unless it may be the peer that is missing. */
static void warn_of_failures(const struct search *search, const GPtrArray *machines,
			     GPtrArray *warnings)
{
	bool any_lacks = false;

	ptr_array_for_each(const struct machine, machine, machines)
		any_lacks |= lacks_peer(search, machine->file);
	ptr_array_for_each(const char, failure, search->failures)
		if (any_lacks &&
		    !g_ptr_array_find_with_equal_func(warnings, failure, g_str_equal, NULL))
			g_ptr_array_add(warnings, g_strdup(failure));
}

GPtrArray *peers_beside(const GPtrArray *machines, GPtrArray *warnings)
{
	GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)machine_free);
	g_autoptr(GPtrArray) all = g_ptr_array_new(), opened = g_ptr_array_new();
	g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
	struct search search = {peers_index_new(machines), peers_index_new(NULL), opened, failures,
				folders};

	g_ptr_array_extend(all, (GPtrArray *)machines, NULL, NULL);
	ptr_array_for_each(const struct machine, machine, machines)
		read_folders_of(&search, machine->file);
	ptr_array_for_each(const struct machine, machine, all) {
		g_autoptr(GPtrArray) peers = peers_index_peers(search.candidates, machine);

		ptr_array_for_each(struct machine, peer, peers) {
			if (peers_index_find_copy(search.known, peer))
				continue;

			struct machine *chosen = choose_copy(&search, machine, peer, warnings);

			peers_index_add(search.known, chosen);
			g_hash_table_add(taken, chosen);
			g_ptr_array_add(all, chosen);
			g_ptr_array_add(found, chosen);
		}
	}
	warn_of_failures(&search, all, warnings);
	peers_index_free(search.known);
	peers_index_free(search.candidates);
	ptr_array_for_each(struct machine, machine, opened)
		if (!g_hash_table_contains(taken, machine))
			machine_free(machine);
	return found;
}
