// SPDX-License-Identifier: LGPL-2.1-or-later
/* Numbers distinct keys 0, 1, 2... Made for few keys that come again millions of times. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct key {
	uint64_t words[3];
};

struct interned {
	struct key key;
	uint32_t number;
};

/* Laid open only so that a key, which would be passed through memory, can stay in registers. */
struct interner {
	GPtrArray *items;
	GHashTable *by_key;
	/* Spares nearly every look-up the hash table's calls. */
	struct interned *recent; /* numbers count from 1 here */
	unsigned recent_bits;
};

struct interner *interner_new(void);
void interner_free(struct interner *interner);

uint32_t interner_number_slowly(struct interner *interner, uint64_t a, uint64_t b, uint64_t c);

static inline uint32_t key_hash(struct key key)
{
	const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);

	return (((key.words[0] * golden + key.words[1]) * golden + key.words[2]) * golden) >> 32;
}

static inline bool key_equal(struct key a, struct key b)
{
	return !((a.words[0] ^ b.words[0]) | (a.words[1] ^ b.words[1]) | (a.words[2] ^ b.words[2]));
}

static inline struct interned *interner_recent(const struct interner *interner, struct key key)
{
	return &interner->recent[key_hash(key) >> (32 - interner->recent_bits)];
}

static inline uint32_t interner_number(struct interner *interner, struct key key)
{
	const struct interned *recent = interner_recent(interner, key);

	if (G_LIKELY(key_equal(recent->key, key) && recent->number))
		return recent->number - 1;
	return interner_number_slowly(interner, key.words[0], key.words[1], key.words[2]);
}

#define INTERNER_ABSENT UINT32_MAX

uint32_t interner_find(const struct interner *interner, struct key key);
uint32_t interner_size(const struct interner *interner);
struct key interner_key(const struct interner *interner, uint32_t number);
