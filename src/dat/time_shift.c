// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The TIME_SHIFT option. It has had five layouts and carries no version, so the one whose size
 * fits exactly is taken. After the host's trace id come, as far as a layout has them: flags, a
 * count of CPUs, and for each table a count and arrays of times, offsets and ratios; then, for
 * each table again, an array of fraction bits.
 */
#include <stdlib.h>

#include "base/huge_pages.h"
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

static inline uint64_t value_at(struct cursor values, size_t index)
{
	return load_uint(values.at + index * VALUE_SIZE, VALUE_SIZE, values.big_endian);
}

static bool table_parse(struct cursor *in, const struct layout *layout, size_t extra,
			struct clock_table *table)
{
	const size_t n = cursor_u32(in) + extra;
	struct cursor times = cursor_take(in, n * VALUE_SIZE);
	struct cursor offsets = cursor_take(in, n * VALUE_SIZE);
	struct cursor ratios = cursor_take(in, layout->ratios ? n * VALUE_SIZE : 0);

	if (in->overran)
		return false;
	table->samples = huge_new(struct clock_sample, n);
	table->n_samples = n;
	for (size_t i = 0; i < n; i++)
		table->samples[i] = (struct clock_sample){
			.time = (int64_t)value_at(times, i),
			.offset = (int64_t)value_at(offsets, i),
			.ratio = layout->ratios ? value_at(ratios, i) : 1,
		};
	return true;
}

static void fractions_parse(struct cursor *in, size_t extra, struct clock_table *table)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < table->n_samples; i++) {
		if (i + extra < table->n_samples)
			bits = cursor_u64(in);
		table->samples[i].fraction_bits = bits;
	}
}

static bool layout_parse(struct cursor in, const struct layout *layout, struct clock_shift *shift)
{
	shift->interpolate = !layout->flags || (cursor_u32(&in) & TIME_SHIFT_INTERPOLATE);

	const size_t n_tables = layout->per_cpu ? cursor_u32(&in) : 1;

	if (n_tables > MIN(DAT_MAX_CPUS, cursor_left(&in) / sizeof(uint32_t)))
		return false;

	const size_t surplus = layout->uneven ? surplus_samples(in, n_tables) : 0;

	shift->tables = g_new0(struct clock_table, n_tables);
	shift->n_tables = n_tables;
	for (size_t cpu = 0; cpu < n_tables; cpu++) {
		if (!table_parse(&in, layout, cpu < surplus, &shift->tables[cpu]))
			return false;
		if (layout->uneven &&
		    shift->tables[cpu].n_samples + (cpu >= surplus) != shift->tables[0].n_samples)
			return false;
	}
	for (size_t cpu = 0; cpu < n_tables && layout->fractions; cpu++)
		fractions_parse(&in, cpu < surplus, &shift->tables[cpu]);
	return !in.overran && !cursor_left(&in);
}

static int shift_normalize(struct clock_shift *shift, struct error *err)
{
	for (size_t cpu = 0; cpu < shift->n_tables; cpu++) {
		struct clock_table *table = &shift->tables[cpu];

		for (size_t i = 0; i < table->n_samples; i++)
			if (!clock_sample_is_valid(&table->samples[i]))
				return error_set(
					err, -EBADMSG,
					"TIME_SHIFT option: sample %zu of CPU %zu is out of range",
					i, cpu);
		clock_table_normalize(table);
	}
	return 0;
}

int time_shift_parse(struct cursor in, struct dat_time_shift *time_shift, struct error *err)
{
	const size_t size = cursor_left(&in);
	struct dat_time_shift parsed = {.host_id = cursor_u64(&in)};

	for (size_t i = 0; i < G_N_ELEMENTS(layouts) && !parsed.layout; i++) {
		clock_shift_clear(&parsed.shift);
		if (layout_parse(in, &layouts[i], &parsed.shift))
			parsed.layout = layouts[i].name;
	}

	const int status =
		parsed.layout
			? shift_normalize(&parsed.shift, err)
			: error_set(err, -EBADMSG,
				    "TIME_SHIFT option of %zu bytes fits no known layout", size);

	clock_shift_clear(status ? &parsed.shift : &time_shift->shift);
	if (!status)
		*time_shift = parsed;
	return status;
}
