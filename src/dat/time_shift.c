// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The TIME_SHIFT option. It has had five layouts and carries no version, so the one whose size
 * fits exactly is taken. After the host's trace id come, as far as a layout has them: flags, a
 * count of CPUs, and for each table a count and arrays of times, offsets and ratios; then, for
 * each table again, an array of fraction bits.
 */
#include <stdlib.h>

#include "base/huge_pages.h"
#include "base/parallel.h"
#include "dat/layout.h"

#define VALUE_SIZE sizeof(uint64_t)

static const struct layout {
	const char *name;
	bool ratios, flags, per_cpu, fractions;
	/* The recorder gives every CPU the last one's count, though a round may end part-way. */
	bool uneven;
} layouts[] = {
	{"A", false, false, false, false, false}, {"B", true, false, false, false, false},
	{"C", true, true, false, false, false},	  {"D", true, true, true, false, false},
	{"E", true, true, true, true, false},	  {"E, uneven", true, true, true, true, true},
};

/* How many of the first CPUs hold one sample more than their count says. */
static size_t surplus_samples(struct cursor in, size_t n_tables)
{
	const uint64_t size = cursor_left(&in), sample_size = 3 * VALUE_SIZE;
	const uint64_t count = cursor_u32(&in);
	const uint64_t even_size =
		n_tables * (sizeof(uint32_t) + count * (sample_size + VALUE_SIZE));

	return size > even_size ? (size - even_size) / sample_size : 0;
}

/* Where one table's arrays lie. `fractions` can be shorter than the others, or empty. */
struct columns {
	struct cursor times, offsets, ratios, fractions;
	size_t first_invalid; /* SIZE_MAX if there is none */
};

struct parsing {
	GArray *columns; /* by table */
	struct clock_shift *shift;
};

static size_t n_values(struct cursor values)
{
	return cursor_left(&values) / VALUE_SIZE;
}

static inline uint64_t value_at(struct cursor values, size_t index)
{
	return load_uint(values.at + index * VALUE_SIZE, VALUE_SIZE, values.big_endian);
}

/* Whether the layout fits. */
static bool columns_find(struct cursor in, const struct layout *layout, struct parsing *parsing)
{
	parsing->shift->interpolate = !layout->flags || (cursor_u32(&in) & TIME_SHIFT_INTERPOLATE);

	const size_t n_tables = layout->per_cpu ? cursor_u32(&in) : 1;

	if (n_tables > MIN(DAT_MAX_CPUS, cursor_left(&in) / sizeof(uint32_t)))
		return false;

	const size_t surplus = layout->uneven ? surplus_samples(in, n_tables) : 0;
	struct columns *tables =
		(struct columns *)g_array_set_size(parsing->columns, n_tables)->data;

	for (size_t cpu = 0; cpu < n_tables; cpu++) {
		const size_t n = (size_t)cursor_u32(&in) + (cpu < surplus);

		tables[cpu].times = cursor_take(&in, n * VALUE_SIZE);
		tables[cpu].offsets = cursor_take(&in, n * VALUE_SIZE);
		tables[cpu].ratios = cursor_take(&in, layout->ratios ? n * VALUE_SIZE : 0);
		if (in.overran ||
		    (layout->uneven && n + (cpu >= surplus) != n_values(tables->times)))
			return false;
	}
	for (size_t cpu = 0; cpu < n_tables; cpu++) {
		const size_t n =
			layout->fractions ? n_values(tables[cpu].times) - (cpu < surplus) : 0;

		tables[cpu].fractions = cursor_take(&in, n * VALUE_SIZE);
	}
	return !in.overran && !cursor_left(&in);
}

static void table_parse(void *context, size_t cpu)
{
	const struct parsing *parsing = context;
	struct columns *place = &g_array_index(parsing->columns, struct columns, cpu);
	const struct columns columns = *place;
	const size_t n = n_values(columns.times), n_fractions = n_values(columns.fractions);
	struct clock_table *table = &parsing->shift->tables[cpu];
	struct clock_sample *samples = huge_new(struct clock_sample, n);

	*table = (struct clock_table){samples, n};
	for (size_t i = 0; i < n; i++) {
		samples[i] = (struct clock_sample){
			.time = (int64_t)value_at(columns.times, i),
			.offset = (int64_t)value_at(columns.offsets, i),
			.ratio = n_values(columns.ratios) ? value_at(columns.ratios, i) : 1,
			.fraction_bits =
				n_fractions ? value_at(columns.fractions, MIN(i, n_fractions - 1))
					    : 0,
		};
		if (!clock_sample_is_valid(&samples[i])) {
			place->first_invalid = i;
			return;
		}
	}
	place->first_invalid = SIZE_MAX;
	clock_table_normalize(table);
}

static int tables_parse(struct parsing *parsing, struct error *err)
{
	const size_t n_tables = parsing->columns->len;

	parsing->shift->tables = g_new0(struct clock_table, n_tables);
	parsing->shift->n_tables = n_tables;
	parallel_for(n_tables, table_parse, NULL, parsing);
	for (size_t cpu = 0; cpu < n_tables; cpu++) {
		const size_t invalid =
			g_array_index(parsing->columns, struct columns, cpu).first_invalid;

		if (invalid != SIZE_MAX)
			return error_set(err, -EBADMSG,
					 "TIME_SHIFT option: sample %zu of CPU %zu is out of range",
					 invalid, cpu);
	}
	return 0;
}

int time_shift_parse(struct cursor in, struct dat_time_shift *time_shift, struct error *err)
{
	const size_t size = cursor_left(&in);
	struct dat_time_shift parsed = {.host_id = cursor_u64(&in)};
	g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(struct columns));
	struct parsing parsing = {columns, &parsed.shift};

	for (size_t i = 0; i < G_N_ELEMENTS(layouts) && !parsed.layout; i++)
		if (columns_find(in, &layouts[i], &parsing))
			parsed.layout = layouts[i].name;

	const int status =
		parsed.layout
			? tables_parse(&parsing, err)
			: error_set(err, -EBADMSG,
				    "TIME_SHIFT option of %zu bytes fits no known layout", size);

	clock_shift_clear(status ? &parsed.shift : &time_shift->shift);
	if (!status)
		*time_shift = parsed;
	return status;
}
