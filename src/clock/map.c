// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/map.h"

#include <glib.h>
#include <stdlib.h>

#include "base/vector.h"

const struct clock_map clock_map_identity = {.scale = {.mult = 1, .divisor = 1}};

static inline __int128 divide_down(__int128 dividend, uint64_t divisor)
{
	const bool is_small = dividend == (int64_t)dividend && divisor <= INT64_MAX;

	/* Several times faster, and the usual case. */
	if (is_small)
		return (int64_t)dividend / (int64_t)divisor -
		       ((int64_t)dividend % (int64_t)divisor < 0);
	if (dividend >= 0)
		return (__int128)((unsigned __int128)dividend / divisor);
	return -(__int128)(((unsigned __int128)-dividend + divisor - 1) / divisor);
}

/* qsort is not stable, so a sample's place in the file travels in its unused bits. */
#define PLACE_SHIFT 8

static int compare_samples(const void *left, const void *right)
{
	const struct clock_sample *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return (a->fraction_bits > b->fraction_bits) - (a->fraction_bits < b->fraction_bits);
}

static bool table_rises(const struct clock_table *table)
{
	for (size_t i = 1; i < table->n_samples; i++)
		if (table->samples[i].time <= table->samples[i - 1].time)
			return false;
	return true;
}

void clock_table_normalize(struct clock_table *table)
{
	struct clock_sample *samples = table->samples;
	size_t kept = 0;

	if (table_rises(table))
		return;
	for (size_t i = 0; i < table->n_samples; i++)
		samples[i].fraction_bits |= (uint64_t)i << PLACE_SHIFT;
	qsort(samples, table->n_samples, sizeof(*samples), compare_samples);
	for (size_t i = 0; i < table->n_samples; i++) {
		samples[i].fraction_bits &= CLOCK_MAX_FRACTION_BITS;
		if (!kept || samples[i].time != samples[kept - 1].time)
			samples[kept++] = samples[i];
	}
	table->n_samples = kept;
}

const struct clock_table *clock_shift_table(const struct clock_shift *shift, int cpu)
{
	if ((size_t)cpu < shift->n_tables && shift->tables[cpu].n_samples)
		return &shift->tables[cpu];
	for (size_t i = 0; i < shift->n_tables; i++)
		if (shift->tables[i].n_samples)
			return &shift->tables[i];
	return NULL;
}

void clock_shift_clear(struct clock_shift *shift)
{
	for (size_t i = 0; i < shift->n_tables; i++)
		free(shift->tables[i].samples);
	free(shift->tables);
	*shift = (struct clock_shift){0};
}

/* Three days of nanoseconds: a double holds far more exactly. */
#define GENTLE_SPAN (INT64_C(1) << 48)

/* The guest times [from, until) that share a sample and a slope. */
struct segment {
	int64_t from, until;
	struct clock_sample base;
	int64_t rise;
	uint64_t run;
};

/* How many samples lie at or before `time`. Times mostly rise, so it gallops on from `guess`. */
static size_t samples_passed(const struct clock_table *table, size_t guess, int64_t time)
{
	const struct clock_sample *samples = table->samples;
	size_t low = 0, high = table->n_samples;

	if (guess && samples[guess - 1].time <= time) {
		size_t leap = 1;

		for (low = guess; low + leap <= high && samples[low + leap - 1].time <= time;
		     leap *= 2)
			low += leap;
		high = MIN(high, low + leap - 1);
	}
	return PARTITION_POINT(i, low, high, samples[i].time <= time);
}

static struct segment segment_after(const struct clock_table *table, bool interpolate,
				    size_t passed)
{
	const struct clock_sample *samples = table->samples;
	const size_t n = table->n_samples;

	/* Beyond the samples, the overall slope is a better guess than that of two noisy ones. */
	const bool inside = passed > 0 && passed < n;
	const struct clock_sample *a = inside ? &samples[passed - 1] : &samples[0];
	const struct clock_sample *b = inside ? &samples[passed] : &samples[n - 1];

	return (struct segment){
		.from = passed ? samples[passed - 1].time : INT64_MIN,
		.until = passed < n ? samples[passed].time : INT64_MAX,
		.base = samples[passed ? passed - 1 : 0],
		.rise = interpolate && b->time > a->time ? b->offset - a->offset : 0,
		.run = b->time - a->time,
	};
}

static inline int64_t segment_apply(const struct segment *segment, int64_t time)
{
	const struct clock_sample *base = &segment->base;
	__int128 shifted = time + base->offset;

	if (segment->rise)
		shifted += divide_down((__int128)(time - base->time) * segment->rise * 2 +
					       segment->run,
				       2 * segment->run);
	/* Some recorders stored fraction bits beside a ratio of 1, which means "not scaled". */
	if (base->ratio != 1)
		shifted =
			divide_down(clock_saturate(shifted) * ((__int128)1 << base->fraction_bits),
				    base->ratio);
	return clock_saturate(shifted);
}

static inline int64_t *time_at(int64_t *times, size_t index, size_t stride)
{
	return (int64_t *)((char *)times + index * stride);
}

/* Whether segment_apply_gently() is exact from `time` until GENTLE_SPAN later. */
static bool segment_is_gentle(const struct segment *segment, int64_t time)
{
	return segment->base.ratio == 1 && segment->run < GENTLE_SPAN &&
	       (uint64_t)llabs(segment->rise) <= segment->run &&
	       llabs(time - segment->base.time) < GENTLE_SPAN &&
	       llabs(time + segment->base.offset) < CLOCK_TIME_LIMIT - 4 * GENTLE_SPAN;
}

/*
 * As segment_apply(), for as many times as lie in [from, until), without dividing: a double gives
 * the quotient to within one, and the remainder, in which the products may wrap, mends it.
 */
static size_t segment_apply_gently(const struct segment *segment, int64_t from, int64_t until,
				   int64_t *times, size_t n, size_t stride)
{
	const int64_t origin = segment->base.time, offset = segment->base.offset;
	const uint64_t run = MAX(segment->run, 1), rise = segment->rise;
	const double slope = (double)segment->rise / (double)run;
	size_t i = 0;

	for (; i < n; i++) {
		int64_t *slot = time_at(times, i, stride);

		if (*slot < from || *slot >= until)
			break;

		const int64_t distance = *slot - origin,
			      guess = (int64_t)((double)distance * slope);
		const int64_t rest = (int64_t)(2 * (distance * rise - guess * run) + run);

		*slot += offset + guess + (rest >= (int64_t)(2 * run)) - (rest < 0);
	}
	return i;
}

static void shift_apply_all(const struct clock_shift *shift, int cpu, int64_t *times, size_t n,
			    size_t stride)
{
	const struct clock_table *table = clock_shift_table(shift, cpu);
	struct segment segment = {0};
	size_t passed = 0;

	for (size_t i = 0; table && i < n;) {
		int64_t *slot = time_at(times, i, stride);
		const int64_t time = clock_saturate(*slot);

		if (time < segment.from || time >= segment.until) {
			passed = samples_passed(table, passed, time);
			segment = segment_after(table, shift->interpolate, passed);
		}
		if (time == *slot && segment_is_gentle(&segment, time)) {
			i += segment_apply_gently(&segment, time,
						  MIN(segment.until, time + GENTLE_SPAN), slot,
						  n - i, stride);
		} else {
			*slot = segment_apply(&segment, time);
			i++;
		}
	}
}

static void scale_apply_all(struct clock_scale scale, int64_t *times, size_t n, size_t stride)
{
	if (scale.mult == 1 && !scale.shift && scale.divisor == 1 && !scale.offset)
		return;
	for (size_t i = 0; i < n; i++) {
		int64_t *slot = time_at(times, i, stride);
		__int128 time = (__int128)*slot * scale.mult >> scale.shift;

		if (scale.divisor != 1)
			time = divide_down(time, scale.divisor);
		*slot = clock_saturate(time + scale.offset);
	}
}

void clock_map_apply_all(const struct clock_map *map, int cpu, int64_t *times, size_t n,
			 size_t stride)
{
	/* Which CPU of a middle guest ran an inner one is not known here: use its first table. */
	for (int level = 0; level < map->n_shifts; level++)
		shift_apply_all(map->shifts[level], level ? 0 : cpu, times, n, stride);
	scale_apply_all(map->scale, times, n, stride);
	for (int level = 0; level < map->n_corrections; level++) {
		const struct clock_correction *correction = &map->corrections[level];

		shift_apply_all(correction->shift, correction->per_cpu ? cpu : 0, times, n, stride);
		scale_apply_all((struct clock_scale){1, 0, 1, correction->offset}, times, n,
				stride);
	}
}

int64_t clock_map_apply(const struct clock_map *map, int cpu, int64_t time)
{
	clock_map_apply_all(map, cpu, &time, 1, sizeof(time));
	return time;
}

int64_t clock_map_invert(const struct clock_map *map, int cpu, int64_t time)
{
	int64_t low = -CLOCK_TIME_LIMIT, high = CLOCK_TIME_LIMIT;

	while (low < high) {
		const int64_t middle = low + (high - low) / 2;

		if (clock_map_apply(map, cpu, middle) < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool clock_map_equal(const struct clock_map *a, const struct clock_map *b)
{
	if (a->n_shifts != b->n_shifts || a->n_corrections != b->n_corrections)
		return false;
	for (int level = 0; level < a->n_corrections; level++)
		if (a->corrections[level].shift != b->corrections[level].shift ||
		    a->corrections[level].serial != b->corrections[level].serial ||
		    a->corrections[level].offset != b->corrections[level].offset)
			return false;
	for (int level = 0; level < a->n_shifts; level++)
		if (a->shifts[level] != b->shifts[level])
			return false;
	return a->scale.mult == b->scale.mult && a->scale.shift == b->scale.shift &&
	       a->scale.divisor == b->scale.divisor && a->scale.offset == b->scale.offset;
}
