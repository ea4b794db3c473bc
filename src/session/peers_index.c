// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/peers_index.h"

#include "base/array.h"

struct peers_index {
	GHashTable *files; /* struct dat_file: its machine */
	/* By trace id, arrays of the machines that have it, and of those that name it as a peer. */
	GHashTable *having, *naming;
};

static guint file_hash(const void *file)
{
	return (guint)((const struct dat_file *)file)->inode;
}

static gboolean file_equal(const void *a, const void *b)
{
	return dat_file_is_same(a, b);
}

static GHashTable *id_table_new(void)
{
	return g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
				     (GDestroyNotify)g_ptr_array_unref);
}

static void id_table_add(GHashTable *table, const uint64_t *id, struct machine *machine)
{
	if (!*id)
		return;
	if (!g_hash_table_contains(table, id))
		g_hash_table_insert(table, (void *)id, g_ptr_array_new());
	g_ptr_array_add(g_hash_table_lookup(table, id), machine);
}

static const GPtrArray *id_table_find(GHashTable *table, uint64_t id)
{
	static const GPtrArray none;
	const GPtrArray *machines = g_hash_table_lookup(table, &id);

	return machines ? machines : &none;
}

struct peers_index *peers_index_new(const GPtrArray *machines)
{
	struct peers_index *index = g_new(struct peers_index, 1);

	*index = (struct peers_index){g_hash_table_new(file_hash, file_equal), id_table_new(),
				      id_table_new()};
	if (machines)
		ptr_array_for_each(struct machine, machine, machines)
			peers_index_add(index, machine);
	return index;
}

void peers_index_free(struct peers_index *index)
{
	g_hash_table_unref(index->files);
	g_hash_table_unref(index->having);
	g_hash_table_unref(index->naming);
	g_free(index);
}

void peers_index_add(struct peers_index *index, struct machine *machine)
{
	struct dat_file *file = machine->file;

	g_hash_table_insert(index->files, file, machine);
	id_table_add(index->having, &file->trace_id, machine);
	id_table_add(index->naming, &file->time_shift.host_id, machine);
	array_for_each(const struct dat_guest, listing, file->guests)
		id_table_add(index->naming, &listing->trace_id, machine);
}

bool peers_index_has_file(const struct peers_index *index, const struct stat *status)
{
	const struct dat_file file = {.device = status->st_dev, .inode = status->st_ino};

	return g_hash_table_contains(index->files, &file);
}

const GPtrArray *peers_index_with_id(const struct peers_index *index, uint64_t trace_id)
{
	return id_table_find(index->having, trace_id);
}

const struct machine *peers_index_find_copy(const struct peers_index *index,
					    const struct machine *machine)
{
	const GPtrArray *copies = peers_index_with_id(index, machine->file->trace_id);

	return copies->len ? copies->pdata[0] : g_hash_table_lookup(index->files, machine->file);
}

bool machines_are_peers(const struct machine *a, const struct machine *b)
{
	return machine_is_host_of(a, b) || machine_is_host_of(b, a);
}

static void add_peers(GPtrArray *peers, const GPtrArray *others, const struct machine *machine)
{
	ptr_array_for_each(struct machine, other, others)
		if (machines_are_peers(machine, other))
			g_ptr_array_add(peers, other);
}

GPtrArray *peers_index_peers(const struct peers_index *index, const struct machine *machine)
{
	const struct dat_file *file = machine->file;
	GPtrArray *peers = g_ptr_array_new();

	add_peers(peers, id_table_find(index->having, file->time_shift.host_id), machine);
	add_peers(peers, id_table_find(index->naming, file->trace_id), machine);
	array_for_each(const struct dat_guest, listing, file->guests)
		add_peers(peers, id_table_find(index->having, listing->trace_id), machine);
	return peers;
}
