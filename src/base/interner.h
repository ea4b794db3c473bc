// SPDX-License-Identifier: LGPL-2.1-or-later
/* Numbers distinct keys 0, 1, 2... Made for few keys that come again millions of times. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct key {
	uint64_t words[3];
};

struct interner;

struct interner *interner_new(void);
void interner_free(struct interner *interner);

uint32_t interner_number(struct interner *interner, struct key key);

#define INTERNER_ABSENT UINT32_MAX

uint32_t interner_find(const struct interner *interner, struct key key);
uint32_t interner_size(const struct interner *interner);
struct key interner_key(const struct interner *interner, uint32_t number);
