// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/knots.h"

GArray *knots_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct clock_sample));
}

void knots_add(GArray *knots, int64_t guest_time, int64_t offset)
{
	const struct clock_sample knot = {.time = guest_time, .offset = offset, .ratio = 1};

	if (knots->len) {
		const struct clock_sample *last =
			&g_array_index(knots, struct clock_sample, knots->len - 1);

		if (guest_time <= last->time || guest_time + offset <= last->time + last->offset)
			return;
	}
	g_array_append_val(knots, knot);
}

struct clock_table knots_to_table(GArray *knots)
{
	const size_t n_samples = knots->len;

	return (struct clock_table){(struct clock_sample *)g_array_free(knots, FALSE), n_samples};
}

void knots_apply(struct clock_table *table, int64_t *times, size_t n)
{
	const struct clock_shift shift = {true, table, 1};
	const struct clock_map map = {
		.shifts = {&shift}, .n_shifts = 1, .scale = clock_map_identity.scale};

	clock_map_apply_all(&map, 0, times, n, sizeof(*times));
}

struct clock_shift knots_new_shift(size_t n_tables)
{
	return (struct clock_shift){true, g_new0(struct clock_table, n_tables), n_tables};
}
