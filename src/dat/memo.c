// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/memo.h"

/* The id, flags and pid, which are no part of an event's text. */
#define COMMON_SIZE 8
#define MAX_BYTES (16 << 20)
#define CHUNK_BYTES (64 << 10)
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct entry {
	const struct dat_file *file;
	const uint8_t *fields;
	uint32_t size;
	int32_t id;
	struct dat_text value;
};

struct dat_memo {
	GHashTable *entries;
	GPtrArray *chunks; /* that hold the entries, each beside its fields and text */
	size_t n_bytes, room;
	char *free;
};

static guint entry_hash(const void *key)
{
	const struct entry *entry = key;
	uint64_t hash = (uintptr_t)entry->file + entry->id;
	uint32_t at = 0;

	for (; at + sizeof(uint64_t) <= entry->size; at += sizeof(uint64_t))
		hash = (hash ^ hash >> 32 ^
			load_uint(entry->fields + at, sizeof(uint64_t), false)) *
		       GOLDEN_RATIO;
	/* Records are whole words of four bytes. */
	if (at + sizeof(uint32_t) <= entry->size)
		hash ^= load_uint(entry->fields + at, sizeof(uint32_t), false);
	return (hash ^ hash >> 32) * GOLDEN_RATIO >> 32;
}

static gboolean entry_equal(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return a->file == b->file && a->id == b->id && a->size == b->size &&
	       !memcmp(a->fields, b->fields, a->size);
}

struct dat_memo *dat_memo_new(void)
{
	struct dat_memo *memo = g_new0(struct dat_memo, 1);

	memo->entries = g_hash_table_new(entry_hash, entry_equal);
	memo->chunks = g_ptr_array_new_with_free_func(g_free);
	return memo;
}

void dat_memo_free(struct dat_memo *memo)
{
	g_hash_table_unref(memo->entries);
	g_ptr_array_unref(memo->chunks);
	g_free(memo);
}

static struct entry entry_for(const struct dat_event *event)
{
	return (struct entry){.file = event->run->source->file,
			      .fields = dat_event_data(event) + COMMON_SIZE,
			      .size = event->size - COMMON_SIZE,
			      .id = event->id};
}

const struct dat_text *dat_memo_find(struct dat_memo *memo, const struct dat_event *event)
{
	const struct entry wanted = entry_for(event);
	const struct entry *found = g_hash_table_lookup(memo->entries, &wanted);

	return found ? &found->value : NULL;
}

static void *room_take(struct dat_memo *memo, size_t size)
{
	size += -size % _Alignof(struct entry);
	if (size > memo->room) {
		if (memo->n_bytes >= MAX_BYTES) {
			g_hash_table_remove_all(memo->entries);
			g_ptr_array_set_size(memo->chunks, 0);
			memo->n_bytes = 0;
		}
		memo->room = MAX(size, CHUNK_BYTES);
		memo->n_bytes += memo->room;
		memo->free = g_malloc(memo->room);
		g_ptr_array_add(memo->chunks, memo->free);
	}
	memo->room -= size;
	memo->free += size;
	return memo->free - size;
}

void dat_memo_keep(struct dat_memo *memo, const struct dat_event *event, struct dat_text text)
{
	const struct entry key = entry_for(event);
	struct entry *entry = room_take(memo, sizeof(key) + key.size + text.length + 1);
	char *copy = (char *)(entry + 1) + key.size;

	*entry = key;
	entry->fields = memcpy(entry + 1, key.fields, key.size);
	entry->value = text;
	entry->value.text = memcpy(copy, text.text, text.length);
	copy[text.length] = '\0';
	g_hash_table_add(memo->entries, entry);
}
