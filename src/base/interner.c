// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/interner.h"

#include <stdbool.h>

#define MIN_RECENT_BITS 6
#define MAX_RECENT_BITS 17
#define SLOTS_PER_KEY 8

struct item {
	struct key key;
	uint32_t number;
};

struct interner {
	GPtrArray *items;
	GHashTable *by_key;
	/* Spares nearly every look-up the hash table's calls. */
	struct item *recent; /* numbers count from 1 here */
	unsigned recent_bits;
};

static inline guint key_hash(const void *data)
{
	const uint64_t *words = ((const struct key *)data)->words;
	const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);

	return (((words[0] * golden + words[1]) * golden + words[2]) * golden) >> 32;
}

static inline gboolean key_equal(const void *left, const void *right)
{
	const uint64_t *a = ((const struct key *)left)->words,
		       *b = ((const struct key *)right)->words;

	return !((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]));
}

struct interner *interner_new(void)
{
	struct interner *interner = g_new0(struct interner, 1);

	interner->items = g_ptr_array_new_with_free_func(g_free);
	interner->by_key = g_hash_table_new(key_hash, key_equal);
	interner->recent_bits = MIN_RECENT_BITS;
	interner->recent = g_new0(struct item, 1 << MIN_RECENT_BITS);
	return interner;
}

void interner_free(struct interner *interner)
{
	if (!interner)
		return;
	g_hash_table_unref(interner->by_key);
	g_ptr_array_unref(interner->items);
	g_free(interner->recent);
	g_free(interner);
}

static inline struct item *recent_slot(const struct interner *interner, const struct key *key)
{
	return &interner->recent[key_hash(key) >> (32 - interner->recent_bits)];
}

static __attribute__((noinline)) uint32_t number_slowly(struct interner *interner, struct key key)
{
	struct item *item = g_hash_table_lookup(interner->by_key, &key);

	if (!item) {
		item = g_new(struct item, 1);
		*item = (struct item){key, interner->items->len};
		g_ptr_array_add(interner->items, item);
		g_hash_table_add(interner->by_key, item);
	}
	if (interner->items->len * SLOTS_PER_KEY > 1U << interner->recent_bits &&
	    interner->recent_bits < MAX_RECENT_BITS) {
		g_free(interner->recent);
		interner->recent = g_new0(struct item, 1 << ++interner->recent_bits);
	}
	*recent_slot(interner, &key) = (struct item){key, item->number + 1};
	return item->number;
}

uint32_t interner_number(struct interner *interner, struct key key)
{
	const struct item *recent = recent_slot(interner, &key);

	return G_LIKELY(key_equal(recent, &key) && recent->number) ? recent->number - 1
								   : number_slowly(interner, key);
}

uint32_t interner_find(const struct interner *interner, struct key key)
{
	const struct item *item = g_hash_table_lookup(interner->by_key, &key);

	return item ? item->number : INTERNER_ABSENT;
}

uint32_t interner_size(const struct interner *interner)
{
	return interner->items->len;
}

struct key interner_key(const struct interner *interner, uint32_t number)
{
	return ((const struct item *)interner->items->pdata[number])->key;
}
