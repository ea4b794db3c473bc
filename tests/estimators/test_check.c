// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/check.h"
#include "unit.h"

#define MAX_TIMES 400
#define MAX_OFFENDERS 5

struct record {
	int64_t time;
	char rest[24];
};

static bool is_inside(struct clock_gaps gaps, int64_t time)
{
	for (size_t i = 0; i < gaps.n; i++)
		if (gaps.at[i].exit < time && time < gaps.at[i].entry)
			return true;
	return false;
}

/* The steps are so small that times often equal each other and the ends of gaps. */
TEST(agrees_with_a_search_of_all_gaps)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int round = 0; round < 2000; round++) {
		const size_t n = g_rand_int_range(random, 0, round % 2 ? MAX_TIMES : 6);
		const size_t n_gaps = g_rand_int_range(random, 0, round % 3 ? 200 : 3);
		g_autofree struct record *records = g_new(struct record, n);
		g_autofree struct clock_gap *at = g_new(struct clock_gap, n_gaps);
		const struct clock_gaps gaps = {at, n_gaps};
		size_t offenders[MAX_OFFENDERS], expected[MAX_TIMES], n_expected = 0;
		int64_t time = g_rand_int_range(random, -200, 200);

		for (size_t i = 0; i < n_gaps; i++) {
			at[i].exit = time += g_rand_int_range(random, 0, 6);
			at[i].entry = time += g_rand_int_range(random, 0, 6);
		}
		time = g_rand_int_range(random, -200, 200);
		for (size_t i = 0; i < n; i++) {
			records[i].time = time += g_rand_int_range(random, 0, 5);
			if (is_inside(gaps, time))
				expected[n_expected++] = i;
		}
		assert_int_equal(clock_count_outside(gaps, (int64_t *)records, n, sizeof(*records),
						     offenders, MAX_OFFENDERS),
				 n_expected);
		assert_memory_equal(offenders, expected,
				    MIN(n_expected, MAX_OFFENDERS) * sizeof(*offenders));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_a_search_of_all_gaps)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
