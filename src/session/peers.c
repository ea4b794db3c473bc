// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/peers.h"

#include <stdlib.h>

#include "base/array.h"

static int compare_paths(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *folder_paths(const char *folder, struct error *err)
{
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

	if (!dir) {
		error_describe(err, "%s: %s", folder, g_strerror(errno));
		return NULL;
	}

	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

	for (const char *name; (name = g_dir_read_name(dir));)
		g_ptr_array_add(paths, strcmp(folder, ".") ? g_build_filename(folder, name, NULL)
							   : g_strdup(name));
	g_ptr_array_sort(paths, compare_paths);
	return paths;
}

const struct machine *machines_find_copy(const GPtrArray *machines, const struct machine *machine)
{
	const struct dat_file *file = machine->file;

	ptr_array_for_each(const struct machine, other, machines)
		if (dat_file_is_same(file, other->file) ||
		    (file->trace_id && file->trace_id == other->file->trace_id))
			return other;
	return NULL;
}

struct search {
	GPtrArray *known;      /* the machines given, then those found */
	GPtrArray *candidates; /* owned */
	GHashTable *folders;   /* those already read, by real path */
};

static void read_folder_of(struct search *search, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	char *real = realpath(folder, NULL);
	struct error err;

	if (!real || !g_hash_table_add(search->folders, real))
		return;

	g_autoptr(GPtrArray) paths = folder_paths(folder, &err);

	if (!paths)
		return;
	ptr_array_for_each(const char, beside, paths) {
		struct machine *machine =
			dat_file_sniff(beside) ? machine_open(beside, &err) : NULL;

		if (machine)
			g_ptr_array_add(search->candidates, machine);
	}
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

static struct machine *next_peer(const struct search *search, const struct machine *machine)
{
	struct machine *best = NULL;

	ptr_array_for_each(struct machine, candidate, search->candidates) {
		const bool related = machine_is_host_of(machine, candidate) ||
				     machine_is_host_of(candidate, machine);

		if (related && !machines_find_copy(search->known, candidate) &&
		    (!best ||
		     is_named_closer(candidate->file->path, best->file->path, machine->file->path)))
			best = candidate;
	}
	return best;
}

static void warn_of_copy(const struct search *search, const struct machine *peer,
			 GPtrArray *warnings)
{
	ptr_array_for_each(const struct machine, other, search->candidates)
		if (peer->file->trace_id && other->file->trace_id == peer->file->trace_id &&
		    !dat_file_is_same(other->file, peer->file)) {
			g_ptr_array_add(
				warnings,
				g_strdup_printf("%s was taken as the peer; %s has the same "
						"trace id, so name it if you meant that one",
						peer->file->path, other->file->path));
			return;
		}
}

GPtrArray *peers_beside(const GPtrArray *machines, GPtrArray *warnings)
{
	GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)machine_free);
	g_autoptr(GPtrArray) known = g_ptr_array_new();
	g_autoptr(GPtrArray) candidates =
		g_ptr_array_new_with_free_func((GDestroyNotify)machine_free);
	g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
	struct search search = {known, candidates, folders};

	g_ptr_array_extend(known, (GPtrArray *)machines, NULL, NULL);
	ptr_array_for_each(const struct machine, machine, machines) {
		const struct dat_file *file = machine->file;

		if (!file->trace_id && !file->guests->len && !file->time_shift.host_id)
			continue;

		/* A symlink's peers may lie beside the link, or beside its target. */
		char *target = realpath(file->path, NULL);

		read_folder_of(&search, file->path);
		if (target)
			read_folder_of(&search, target);
		free(target);
	}
	ptr_array_for_each(const struct machine, machine, known)
		for (struct machine *peer; (peer = next_peer(&search, machine));) {
			guint index;

			g_ptr_array_find(candidates, peer, &index);
			g_ptr_array_add(found, g_ptr_array_steal_index(candidates, index));
			g_ptr_array_add(known, peer);
			warn_of_copy(&search, peer, warnings);
		}
	return found;
}
