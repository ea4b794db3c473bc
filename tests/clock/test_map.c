// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Clock maps on random samples. A result is checked by multiplying it back in 128 bits, so the
 * test shares no division or rounding with the code.
 */
#include "clock/map.h"
#include "support/unit.h"

#define ROUNDS 200
#define MAX_SAMPLES 12
#define N_TIMES 200
#define HOUR (3600 * NSEC_PER_SEC)

struct fixture {
	struct clock_sample samples[MAX_SAMPLES];
	struct clock_table table;
	struct clock_shift shift;
	struct clock_map map;
};

/* Segments of hours, whose length times their rise is far beyond 64 bits. */
static void fixture_init(struct fixture *f, bool interpolate)
{
	int64_t time = random_between(0, HOUR), offset = random_between(-HOUR, HOUR);

	*f = (struct fixture){.table = {f->samples, random_between(1, MAX_SAMPLES)}};
	f->shift = (struct clock_shift){interpolate, &f->table, 1};
	f->map = clock_map_identity;
	f->map.shifts[f->map.n_shifts++] = &f->shift;
	for (size_t i = 0; i < f->table.n_samples; i++) {
		f->samples[i] = (struct clock_sample){time, offset, 1, 0};
		time += random_between(HOUR, 3 * HOUR);
		offset += random_between(-NSEC_PER_SEC, NSEC_PER_SEC);
	}
}

/* Before, among and after the samples, and often right beside one. */
static int64_t random_time(const struct fixture *f)
{
	const int64_t last = (int64_t)f->table.n_samples - 1;

	if (g_random_boolean())
		return f->samples[random_between(0, last)].time + random_between(-1, 1);
	return random_between(-HOUR, f->samples[last].time + HOUR);
}

static const struct clock_sample *sample_before(const struct fixture *f, int64_t time)
{
	const struct clock_sample *sample = &f->samples[f->table.n_samples - 1];

	while (sample > f->samples && sample->time > time)
		sample--;
	return sample;
}

static void assert_floor(__int128 result, __int128 numerator, __int128 denominator)
{
	assert_true(result * denominator <= numerator);
	assert_true(numerator < (result + 1) * denominator);
}

TEST(steps_add_the_last_offset)
{
	for (int round = 0; round < ROUNDS * N_TIMES; round++) {
		struct fixture f;

		fixture_init(&f, false);

		const int64_t time = random_time(&f);

		assert_int_equal(clock_map_apply(&f.map, 0, time),
				 time + sample_before(&f, time)->offset);
	}
}

TEST(interpolation_rounds_to_nearest)
{
	for (int round = 0; round < ROUNDS * N_TIMES; round++) {
		struct fixture f;

		fixture_init(&f, true);

		const int64_t time = random_time(&f);
		const struct clock_sample *base = sample_before(&f, time);
		const struct clock_sample *last = &f.samples[f.table.n_samples - 1];
		const bool inside = time >= f.samples[0].time && base != last;
		const struct clock_sample *a = inside ? base : f.samples,
					  *b = inside ? base + 1 : last;
		const __int128 run = MAX(b->time - a->time, 1), rise = b->offset - a->offset;

		assert_floor(clock_map_apply(&f.map, 0, time) - time - base->offset,
			     2 * rise * (time - base->time) + run, 2 * run);
	}
}

/* Each sample's offset tells which one was used. */
TEST(finds_the_sample_in_a_long_table_after_any_leap)
{
	const int64_t n_samples = 100000, spacing = 10, last = n_samples - 1;
	g_autofree struct clock_sample *samples = g_new(struct clock_sample, n_samples);
	struct clock_table table = {samples, n_samples};
	const struct clock_shift shift = {false, &table, 1};
	const struct clock_map map = {
		.shifts = {&shift}, .n_shifts = 1, .scale = clock_map_identity.scale};

	for (int64_t i = 0; i < n_samples; i++)
		samples[i] = (struct clock_sample){i * spacing, i, 1, 0};
	for (int round = 0; round < ROUNDS; round++) {
		int64_t stored[N_TIMES], times[N_TIMES];
		int64_t time = random_between(-spacing, n_samples * spacing);

		for (int i = 0; i < N_TIMES; i++) {
			const int64_t reach = INT64_C(1) << random_between(0, 16);

			stored[i] = times[i] = time += random_between(-reach / 4, reach);
		}
		clock_map_apply_all(&map, 0, times, N_TIMES, sizeof(*times));
		for (int i = 0; i < N_TIMES; i++)
			assert_int_equal(times[i] - stored[i], CLAMP(stored[i] / spacing, 0, last));
	}
}

TEST(halves_round_up)
{
	struct clock_sample samples[] = {{0, 0, 1, 0}, {2, 1, 1, 0}, {4, 0, 1, 0}};
	struct clock_table table = {samples, G_N_ELEMENTS(samples)};
	const struct clock_shift shift = {true, &table, 1};
	const struct clock_map map = {
		.shifts = {&shift}, .n_shifts = 1, .scale = clock_map_identity.scale};

	assert_int_equal(clock_map_apply(&map, 0, 1), 1 + 1);
	assert_int_equal(clock_map_apply(&map, 0, 3), 3 + 1);
}

TEST(ratio_scales_back_after_the_offset)
{
	for (int round = 0; round < ROUNDS * N_TIMES; round++) {
		const int bits = g_random_boolean() ? 32 : 48;
		const int64_t one = INT64_C(1) << bits, ratio = random_between(one / 4, one * 4);
		struct fixture f;

		fixture_init(&f, false);
		for (size_t i = 0; i < f.table.n_samples; i++) {
			f.samples[i].ratio = ratio;
			f.samples[i].fraction_bits = bits;
		}

		const int64_t time = random_time(&f);

		assert_floor(clock_map_apply(&f.map, 0, time),
			     (__int128)(time + sample_before(&f, time)->offset) * one, ratio);
	}
}

TEST(scale_is_exact)
{
	for (int round = 0; round < ROUNDS * N_TIMES; round++) {
		const struct clock_map map = {
			.scale = {g_random_int(), random_between(28, 32),
				  g_random_boolean() ? 1 : random_between(1, 5000000),
				  random_between(-HOUR, HOUR)}};
		const int64_t time = random_between(-HOUR, 10000 * HOUR);

		assert_floor(clock_map_apply(&map, 0, time) - map.scale.offset,
			     (__int128)time * map.scale.mult,
			     (__int128)map.scale.divisor << map.scale.shift);
	}
}

TEST(nested_shifts_apply_from_the_inside_out)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct fixture inner, outer;

		fixture_init(&inner, false);
		fixture_init(&outer, false);
		inner.map.shifts[inner.map.n_shifts++] = &outer.shift;

		const int64_t time = random_time(&inner);
		const int64_t middle = time + sample_before(&inner, time)->offset;

		assert_int_equal(clock_map_apply(&inner.map, 0, time),
				 middle + sample_before(&outer, middle)->offset);
	}
}

TEST(strided_times_map_in_any_order)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct {
			int64_t mapped, stored;
		} rows[N_TIMES];
		struct fixture f;

		fixture_init(&f, false);
		for (int i = 0; i < N_TIMES; i++)
			rows[i].mapped = rows[i].stored = random_time(&f);
		clock_map_apply_all(&f.map, 0, &rows[0].mapped, N_TIMES, sizeof(rows[0]));
		for (int i = 0; i < N_TIMES; i++)
			assert_int_equal(rows[i].mapped - rows[i].stored,
					 sample_before(&f, rows[i].stored)->offset);
	}
}

TEST(invert_returns_to_the_stored_time)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct fixture f;

		fixture_init(&f, true);

		const int64_t time = random_time(&f);
		const int64_t back = clock_map_invert(&f.map, 0, clock_map_apply(&f.map, 0, time));

		/* A falling offset maps two neighbours to one time. */
		assert_in_range(time - back, 0, 1);
	}
}

TEST(extremes_saturate)
{
	struct clock_sample samples[] = {{0, -CLOCK_TIME_LIMIT, 2, 63},
					 {1, CLOCK_TIME_LIMIT, 2, 63}};
	struct clock_table table = {samples, G_N_ELEMENTS(samples)};
	const struct clock_shift shift = {true, &table, 1};
	const struct clock_map map = {
		.shifts = {&shift}, .n_shifts = 1, .scale = {UINT32_MAX, 0, 1, 0}};

	assert_int_equal(clock_map_apply(&map, 0, INT64_MAX), CLOCK_TIME_LIMIT);
	assert_int_equal(clock_map_apply(&map, 0, INT64_MIN), -CLOCK_TIME_LIMIT);
}

TEST(normalize_sorts_and_keeps_the_first_of_equal_times)
{
	struct clock_sample samples[1000], first[100] = {0};
	struct clock_table table = {samples, G_N_ELEMENTS(samples)};
	size_t n_kept = 0;

	for (size_t i = 0; i < table.n_samples; i++) {
		const int64_t time = random_between(0, G_N_ELEMENTS(first) - 1);

		samples[i] = (struct clock_sample){time, (int64_t)i, 1, random_between(0, 63)};
		if (!first[time].ratio)
			first[time] = samples[i];
	}
	clock_table_normalize(&table);
	for (size_t time = 0; time < G_N_ELEMENTS(first); time++)
		if (first[time].ratio)
			assert_memory_equal(&samples[n_kept++], &first[time], sizeof(*samples));
	assert_int_equal(table.n_samples, n_kept);
}

TEST(cpu_without_samples_borrows_the_first_table_with_some)
{
	struct clock_sample sample = {0, 0, 1, 0};
	struct clock_table tables[] = {{NULL, 0}, {&sample, 1}, {&sample, 1}};
	const struct clock_shift shift = {false, tables, 3}, empty = {false, tables, 1};

	assert_ptr_equal(clock_shift_table(&shift, 0), &tables[1]);
	assert_ptr_equal(clock_shift_table(&shift, 2), &tables[2]);
	assert_ptr_equal(clock_shift_table(&shift, 3), &tables[1]);
	assert_null(clock_shift_table(&empty, 0));
}

TEST(impossible_ratios_are_invalid)
{
	assert_true(clock_sample_is_valid(&(struct clock_sample){0, 0, 5, 63}));
	assert_false(clock_sample_is_valid(&(struct clock_sample){0, 0, 5, 64}));
	assert_false(clock_sample_is_valid(&(struct clock_sample){0, 0, 0, 0}));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steps_add_the_last_offset),
		cmocka_unit_test(interpolation_rounds_to_nearest),
		cmocka_unit_test(finds_the_sample_in_a_long_table_after_any_leap),
		cmocka_unit_test(halves_round_up),
		cmocka_unit_test(ratio_scales_back_after_the_offset),
		cmocka_unit_test(scale_is_exact),
		cmocka_unit_test(nested_shifts_apply_from_the_inside_out),
		cmocka_unit_test(strided_times_map_in_any_order),
		cmocka_unit_test(invert_returns_to_the_stored_time),
		cmocka_unit_test(extremes_saturate),
		cmocka_unit_test(normalize_sorts_and_keeps_the_first_of_equal_times),
		cmocka_unit_test(cpu_without_samples_borrows_the_first_table_with_some),
		cmocka_unit_test(impossible_ratios_are_invalid),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
