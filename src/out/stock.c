// SPDX-License-Identifier: LGPL-2.1-or-later
#include "out/stock.h"

#include "base/vector.h"

static bool table_is_readable(const struct clock_table *table)
{
	for (size_t i = 0; i < table->n_samples; i++)
		if (table->samples[i].ratio != 1 || table->samples[i].fraction_bits)
			return false;
	/* Its search compares times as unsigned. */
	return table->n_samples <= 2 || table->samples[0].time >= 0;
}

/* The first and the last pair of samples also serve for all times beyond them. */
static size_t sample_after(const struct clock_table *table, size_t first, int64_t time)
{
	if (first + 1 >= table->n_samples || table->samples[first].time > time)
		return first;
	return PARTITION_POINT(i, first, table->n_samples - 1, table->samples[i].time <= time);
}

static bool shift_apply(const struct clock_table *table, size_t next, bool interpolate,
			int64_t *time)
{
	const struct clock_sample *base = &table->samples[next - 1];
	int64_t slide = 0;

	if (interpolate && table->n_samples > 1) {
		const int64_t distance = *time - base->time, run = base[1].time - base->time;
		const int64_t rise = base[1].offset - base->offset;

		if (!stock_can_interpolate(distance, rise))
			return false;
		slide = (distance * rise + run / 2) / run;
	}
	*time = clock_saturate((__int128)*time + base->offset + slide);
	return true;
}

bool stock_apply_all(const struct clock_map *map, int cpu, int64_t *times, size_t n)
{
	const struct clock_table *table = clock_shift_table(map->shifts[0], cpu);
	const struct clock_map scale = {.scale = map->scale};

	if (!table_is_readable(table))
		return false;
	for (size_t i = 0, next = 1; i < n; i++) {
		next = sample_after(table, next, times[i]);
		if (!shift_apply(table, next, map->shifts[0]->interpolate, &times[i]) ||
		    (times[i] < 0 && map->scale.mult != 1))
			return false;
	}
	clock_map_apply_all(&scale, cpu, times, n, sizeof(*times));
	return true;
}

bool stock_agrees_between_samples(const struct clock_shift *shift, int cpu)
{
	const struct clock_table *table = clock_shift_table(shift, cpu);
	const struct clock_sample *samples = table->samples;

	if (!table_is_readable(table) || samples->time + samples->offset < 0)
		return false;
	for (size_t i = 1; i < table->n_samples; i++) {
		const int64_t run = samples[i].time - samples[i - 1].time;
		const int64_t rise = samples[i].offset - samples[i - 1].offset;

		/* Where time would fall, we hold it still and it does not. */
		if (shift->interpolate ? rise <= -run || !stock_can_interpolate(run, rise)
				       : rise < 0 && i + 1 < table->n_samples)
			return false;
	}
	return true;
}
