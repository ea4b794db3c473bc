// SPDX-License-Identifier: LGPL-2.1-or-later
/* Maps the times that a machine stored onto the merged timeline, in exact integers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Times saturate here (146 years of nanoseconds), so that no sum or product overflows. */
#define CLOCK_TIME_LIMIT ((INT64_C(1) << 62) - 1)
#define CLOCK_MAX_NESTING 8
#define NSEC_PER_SEC INT64_C(1000000000)

/* At guest time `time`: host = ((guest + offset) << fraction_bits) / ratio. */
struct clock_sample {
	int64_t time, offset;
	uint64_t ratio, fraction_bits;
};

/* One guest CPU's samples. */
struct clock_table {
	struct clock_sample *samples;
	size_t n_samples;
};

/* A guest's clock in terms of its host's. */
struct clock_shift {
	bool interpolate;
	struct clock_table *tables;
	size_t n_tables;
};

/* timeline = (ticks * mult >> shift) / divisor + offset */
struct clock_scale {
	uint32_t mult, shift, divisor;
	int64_t offset;
};

/* From the timeline to the timeline. */
struct clock_correction {
	const struct clock_shift *shift;
	bool per_cpu; /* false for the guests that a nested one runs in */
	uint64_t serial;
	int64_t offset; /* added after it */
};

/*
 * The shifts lead from the innermost guest out to the host, whose scale then applies, and then the
 * corrections, from the outermost guest in.
 */
struct clock_map {
	const struct clock_shift *shifts[CLOCK_MAX_NESTING];
	int n_shifts;
	struct clock_scale scale;
	struct clock_correction corrections[CLOCK_MAX_NESTING];
	int n_corrections;
};

extern const struct clock_map clock_map_identity;

static inline int64_t clock_saturate(__int128 time)
{
	if (time > CLOCK_TIME_LIMIT)
		return CLOCK_TIME_LIMIT;
	return time < -CLOCK_TIME_LIMIT ? -CLOCK_TIME_LIMIT : (int64_t)time;
}

#define CLOCK_MAX_FRACTION_BITS 63

static inline bool clock_sample_is_valid(const struct clock_sample *sample)
{
	return sample->ratio && sample->fraction_bits <= CLOCK_MAX_FRACTION_BITS &&
	       sample->time == clock_saturate(sample->time) &&
	       sample->offset == clock_saturate(sample->offset);
}

/* Sorts by time and keeps the first of samples with equal times. */
void clock_table_normalize(struct clock_table *table);

/* The CPU's own table, or else the first that has samples; NULL if none has. */
const struct clock_table *clock_shift_table(const struct clock_shift *shift, int cpu);

void clock_shift_clear(struct clock_shift *shift);

/* Maps `n` times of one CPU in place. They lie `stride` bytes apart. */
void clock_map_apply_all(const struct clock_map *map, int cpu, int64_t *times, size_t n,
			 size_t stride);

int64_t clock_map_apply(const struct clock_map *map, int cpu, int64_t time);

/* The stored time that maps closest to `time`. */
int64_t clock_map_invert(const struct clock_map *map, int cpu, int64_t time);

bool clock_map_equal(const struct clock_map *a, const struct clock_map *b);
