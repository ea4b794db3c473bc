// SPDX-License-Identifier: LGPL-2.1-or-later
#include <math.h>

#include "overhead/median.h"
#include "support/unit.h"

/* The ranks are those of any table of the sign test. */
TEST(interval_has_the_tabled_ranks)
{
	static const int table[][3] = {{6, 1, 6},    {8, 1, 8},	    {9, 2, 8},	     {20, 6, 15},
				       {31, 10, 22}, {100, 40, 61}, {1000, 469, 532}};
	double samples[MEDIAN_MAX_SAMPLES];

	for (size_t row = 0; row < G_N_ELEMENTS(table); row++) {
		const int n = table[row][0];

		/* 1 to n, shuffled: the prime divides none of them. */
		for (int i = 0; i < n; i++)
			samples[i] = i * 37 % n + 1;

		const struct median median = median_of(samples, n);

		assert_int_equal(lround(2 * median.value), n + 1);
		assert_int_equal(lround(median.low), table[row][1]);
		assert_int_equal(lround(median.high), table[row][2]);
	}
}

TEST(interval_holds_the_median_of_a_long_tail)
{
	enum {
		N = 31,
		RUNS = 4000
	};
	double samples[N];
	int n_held = 0;

	for (int run = 0; run < RUNS; run++) {
		/* Pareto's, with a median of 2 and no mean. */
		for (int i = 0; i < N; i++)
			samples[i] = 1 / (1 - g_random_double());

		const struct median median = median_of(samples, N);

		n_held += median.low <= 2 && median.high >= 2;
	}
	assert_in_range(n_held, RUNS * 95 / 100, RUNS * 99 / 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(interval_has_the_tabled_ranks),
		cmocka_unit_test(interval_holds_the_median_of_a_long_tail),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
