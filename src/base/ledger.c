// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/ledger.h"

struct ledger *ledger_new(void)
{
	struct ledger *ledger = g_new0(struct ledger, 1);

	ledger->keys = interner_new();
	return ledger;
}

void ledger_free(struct ledger *ledger)
{
	if (!ledger)
		return;
	vector_for_each(row, &ledger->rows)
		g_free(row->entries.at);
	g_free(ledger->rows.at);
	interner_free(ledger->keys);
	g_free(ledger);
}

void ledger_file(struct ledger *ledger, uint32_t number, int64_t position, int64_t amount,
		 bool may_share)
{
	if (G_UNLIKELY(number >= ledger->rows.n)) {
		*vector_push(&ledger->rows) = (struct ledger_row){0};
		*vector_push(&vector_last(&ledger->rows)->entries) =
			(struct ledger_entry){INT64_MIN, 0};
	}

	struct ledger_row *row = &ledger->rows.at[number];
	const struct ledger_entry last = *vector_last(&row->entries);

	row->entries.n -= may_share && last.position == position;
	*vector_push(&row->entries) = (struct ledger_entry){position, last.sum + amount};
}

uint32_t ledger_n_rows(const struct ledger *ledger)
{
	return ledger->rows.n;
}

struct key ledger_key(const struct ledger *ledger, uint32_t row)
{
	return interner_key(ledger->keys, row);
}

struct ledger_range ledger_between(const struct ledger *ledger, uint32_t row, int64_t from,
				   int64_t to)
{
	const struct ledger_entry *entries = ledger->rows.at[row].entries.at;
	const size_t n = ledger->rows.at[row].entries.n;
	const size_t begin = PARTITION_POINT(i, 1, n, entries[i].position < from);

	return (struct ledger_range){
		entries + begin, entries + PARTITION_POINT(i, begin, n, entries[i].position <= to)};
}

int64_t ledger_total(const struct ledger *ledger, uint32_t row)
{
	return vector_last(&ledger->rows.at[row].entries)->sum;
}

void ledger_collect(const struct ledger *ledger, int64_t from, int64_t to, struct ledger *totals)
{
	for (uint32_t row = 0; row < ledger_n_rows(ledger); row++) {
		const int64_t sum = ledger_range_sum(ledger_between(ledger, row, from, to));

		if (sum)
			ledger_add(totals, ledger_key(ledger, row), 0, sum);
	}
}
