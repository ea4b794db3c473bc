// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/interner.h"

#define MIN_RECENT_BITS 6
#define MAX_RECENT_BITS 17
#define SLOTS_PER_KEY 8

static guint item_hash(const void *key)
{
	return key_hash(*(const struct key *)key);
}

static gboolean item_equal(const void *a, const void *b)
{
	return key_equal(*(const struct key *)a, *(const struct key *)b);
}

struct interner *interner_new(void)
{
	struct interner *interner = g_new0(struct interner, 1);

	interner->items = g_ptr_array_new_with_free_func(g_free);
	interner->by_key = g_hash_table_new(item_hash, item_equal);
	interner->recent_bits = MIN_RECENT_BITS;
	interner->recent = g_new0(struct interned, 1 << MIN_RECENT_BITS);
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

uint32_t interner_number_slowly(struct interner *interner, uint64_t a, uint64_t b, uint64_t c)
{
	const struct key key = {{a, b, c}};
	struct interned *item = g_hash_table_lookup(interner->by_key, &key);

	if (!item) {
		item = g_new(struct interned, 1);
		*item = (struct interned){key, interner->items->len};
		g_ptr_array_add(interner->items, item);
		g_hash_table_add(interner->by_key, item);
	}
	if (interner->items->len * SLOTS_PER_KEY > 1U << interner->recent_bits &&
	    interner->recent_bits < MAX_RECENT_BITS) {
		g_free(interner->recent);
		interner->recent = g_new0(struct interned, 1 << ++interner->recent_bits);
	}
	*interner_recent(interner, key) = (struct interned){key, item->number + 1};
	return item->number;
}

uint32_t interner_find(const struct interner *interner, struct key key)
{
	const struct interned *item = g_hash_table_lookup(interner->by_key, &key);

	return item ? item->number : INTERNER_ABSENT;
}

uint32_t interner_size(const struct interner *interner)
{
	return interner->items->len;
}

struct key interner_key(const struct interner *interner, uint32_t number)
{
	return ((const struct interned *)interner->items->pdata[number])->key;
}
