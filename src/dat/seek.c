// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/seek.h"

#include <math.h>

/* Twice this fits below any time. */
#define MAX_FALL 0x1p60

/* How far a shift can move times back, from one event to any later one. */
static double shift_fall(const struct clock_shift *shift, int cpu)
{
	const struct clock_table *table = clock_shift_table(shift, cpu);
	double fall = 0, below_peak = 0;

	for (size_t i = 1; table && i < table->n_samples; i++) {
		const struct clock_sample *a = &table->samples[i - 1], *b = a + 1;

		if (a->ratio != b->ratio || a->fraction_bits != b->fraction_bits)
			return INFINITY;
		/* As if the offset changed in a step, which is the worst case. */
		below_peak = MAX(below_peak - (double)(b->time - a->time), 0);
		below_peak = MAX(below_peak + (double)(a->offset - b->offset), 0);
		fall = MAX(fall, a->ratio == 1 ? below_peak
					       : ldexp(below_peak, (int)a->fraction_bits) /
							 (double)a->ratio);
	}
	return fall;
}

static double map_fall(const struct clock_map *map, int cpu)
{
	double fall = 0;

	for (int level = 0; level < map->n_shifts; level++)
		fall += shift_fall(map->shifts[level], level ? 0 : cpu);
	fall = ldexp(fall * map->scale.mult / map->scale.divisor, -(int)map->scale.shift);
	for (int level = 0; level < map->n_corrections; level++)
		fall += shift_fall(map->corrections[level].shift,
				   map->corrections[level].per_cpu ? cpu : 0);
	return fall;
}

/* INT64_MIN if it has none, or is damaged at its start. */
static int64_t block_start(struct dat_run *run, const struct dat_source *source,
			   const struct dat_cpu *cpu, uint32_t block)
{
	dat_run_decode(run, source, cpu, block);
	return run->n_events ? run->events->ts : INT64_MIN;
}

/*
 * Times are raised to those before them, so reading starts early enough for that to have no effect:
 * by twice what the map can fall, as a nested guest's falls add up unevenly, and a block more for
 * the kernel's own small steps back.
 */
uint32_t dat_cpu_seek(const struct dat_source *source, const struct dat_cpu *cpu, int64_t time)
{
	const double fall = map_fall(source->clock, cpu->id);
	uint32_t low = 0, high = cpu->blocks->len;
	struct dat_run run = {0};

	if (high <= 2 || cpu->leaps_back || !(fall < MAX_FALL))
		return 0;

	const int64_t early = clock_saturate(time) - (int64_t)(2 * fall);
	int64_t low_start = block_start(&run, source, cpu, 0), high_start = INT64_MAX;

	while (high - low > 1 && low_start < early) {
		const uint32_t middle = low + (high - low) / 2;
		const int64_t start = block_start(&run, source, cpu, middle);

		if (start == INT64_MIN || start < low_start || start > high_start) {
			low = high = 0;
		} else if (start < early) {
			low = middle;
			low_start = start;
		} else {
			high = middle;
			high_start = start;
		}
	}
	dat_run_clear(&run);
	return low ? low - 1 : 0;
}
