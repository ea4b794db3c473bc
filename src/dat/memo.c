// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/memo.h"

#define SLOT_BITS 17
#define MAX_BYTES (16 << 20)
#define CHUNK_BYTES (64 << 10)
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct entry {
	const struct dat_file *file;
	uint32_t size;
	int32_t id;
	struct dat_text value;
	uint8_t fields[]; /* and then the text */
};

/* An entry displaces any other in its slot, which makes a look-up two reads from memory. */
struct dat_memo {
	const struct entry *slots[1 << SLOT_BITS];
	GPtrArray *chunks; /* that hold the entries */
	size_t n_bytes, room;
	char *free;
};

static size_t slot_of(const struct dat_event *event)
{
	const uint8_t *data = dat_event_data(event);
	uint64_t hash = (uintptr_t)event->run->source->file + event->id;
	uint32_t at = COMMON_SIZE;

	for (; at + sizeof(uint64_t) <= event->size; at += sizeof(uint64_t))
		hash = (hash ^ hash >> 32 ^ load_uint(data + at, sizeof(uint64_t), false)) *
		       GOLDEN_RATIO;
	/* Records are whole words of four bytes. */
	if (at + sizeof(uint32_t) <= event->size)
		hash ^= load_uint(data + at, sizeof(uint32_t), false);
	return (hash ^ hash >> 32) * GOLDEN_RATIO >> (64 - SLOT_BITS);
}

struct dat_memo *dat_memo_new(void)
{
	struct dat_memo *memo = g_new0(struct dat_memo, 1);

	memo->chunks = g_ptr_array_new_with_free_func(g_free);
	return memo;
}

void dat_memo_free(struct dat_memo *memo)
{
	g_ptr_array_unref(memo->chunks);
	g_free(memo);
}

const struct dat_text *dat_memo_find(const struct dat_memo *memo, const struct dat_event *event)
{
	const struct entry *entry = memo->slots[slot_of(event)];

	if (entry && entry->file == event->run->source->file && entry->id == event->id &&
	    entry->size == event->size &&
	    !memcmp(entry->fields, dat_event_data(event) + COMMON_SIZE, event->size - COMMON_SIZE))
		return &entry->value;
	return NULL;
}

static void *room_take(struct dat_memo *memo, size_t size)
{
	size += -size % _Alignof(struct entry);
	if (size > memo->room) {
		if (memo->n_bytes >= MAX_BYTES) {
			memset(memo->slots, 0, sizeof(memo->slots));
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
	const size_t size = event->size - COMMON_SIZE;
	struct entry *entry = room_take(memo, sizeof(*entry) + size + text.length + 1);
	char *copy = mempcpy(entry->fields, dat_event_data(event) + COMMON_SIZE, size);

	*entry = (struct entry){
		event->run->source->file, event->size, event->id, {copy, text.length, text.note}};
	*(char *)mempcpy(copy, text.text, text.length) = '\0';
	memo->slots[slot_of(event)] = entry;
}
