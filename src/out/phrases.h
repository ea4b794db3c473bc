// SPDX-License-Identifier: LGPL-2.1-or-later
/* Pieces of output that recur millions of times, each composed once. */
#pragma once

#include "base/interner.h"

struct phrases {
	struct interner *keys;
	GPtrArray *texts;
};

static inline void phrase_free(void *text)
{
	g_string_free(text, TRUE);
}

static inline struct phrases phrases_new(void)
{
	return (struct phrases){interner_new(), g_ptr_array_new_with_free_func(phrase_free)};
}

static inline void phrases_clear(struct phrases *phrases)
{
	interner_free(phrases->keys);
	g_ptr_array_unref(phrases->texts);
}

/* Empty at a key's first use, for the caller to fill. */
static inline GString *phrase_for(struct phrases *phrases, struct key key)
{
	const uint32_t number = interner_number(phrases->keys, key);

	if (number == phrases->texts->len)
		g_ptr_array_add(phrases->texts, g_string_new(NULL));
	return phrases->texts->pdata[number];
}
