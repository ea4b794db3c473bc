// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Amounts, filed by key and position, with prefix sums: the total of any key over any range of
 * positions takes two searches.
 */
#pragma once

#include "base/interner.h"
#include "base/vector.h"

struct ledger_entry {
	int64_t position;
	int64_t sum; /* of this entry and all before it */
};

/* The entry before `begin` can be read too. */
struct ledger_range {
	const struct ledger_entry *begin, *end;
};

struct ledger_row {
	VECTOR(struct ledger_entry) entries; /* the first is a zero before all positions */
};

struct ledger {
	struct interner *keys;
	VECTOR(struct ledger_row) rows;
};

struct ledger *ledger_new(void);
void ledger_free(struct ledger *ledger);

void ledger_file(struct ledger *ledger, uint32_t number, int64_t position, int64_t amount,
		 bool may_share);

/* Makes a new entry. A key's positions must not fall. */
static inline void ledger_append(struct ledger *ledger, struct key key, int64_t position,
				 int64_t amount)
{
	ledger_file(ledger, interner_number(ledger->keys, key), position, amount, false);
}

/* As above, but amounts at one position share an entry. */
static inline void ledger_add(struct ledger *ledger, struct key key, int64_t position,
			      int64_t amount)
{
	ledger_file(ledger, interner_number(ledger->keys, key), position, amount, true);
}

/* Rows are numbered in the order in which their keys came. */
uint32_t ledger_n_rows(const struct ledger *ledger);
struct key ledger_key(const struct ledger *ledger, uint32_t row);

/* The row's entries with positions in [from, to]. */
struct ledger_range ledger_between(const struct ledger *ledger, uint32_t row, int64_t from,
				   int64_t to);

static inline int64_t ledger_range_sum(struct ledger_range range)
{
	return range.end[-1].sum - range.begin[-1].sum;
}

static inline int64_t ledger_entry_amount(const struct ledger_entry *entry)
{
	return entry->sum - entry[-1].sum;
}

int64_t ledger_total(const struct ledger *ledger, uint32_t row);

/* Adds to `totals` each key's sum over [from, to], where that is not 0. */
void ledger_collect(const struct ledger *ledger, int64_t from, int64_t to, struct ledger *totals);
