// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/select.h"
#include "unit.h"

TEST(finds_every_rank_among_repeated_values)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t n = 1; n < 80; n++) {
		for (size_t rank = 0; rank < n; rank++) {
			const size_t repeats = g_rand_int_range(random, 1, 6);
			g_autofree double *values = g_new0(double, n);

			for (size_t i = 0; i < n; i++) {
				const size_t place = g_rand_int_range(random, 0, (int)i + 1);

				values[i] = values[place];
				values[place] = floor((double)i / (double)repeats);
			}
			assert_near(clock_select(values, n, rank),
				    floor((double)rank / (double)repeats), 0);
		}
	}
}

/* A quadratic selection would take hours here. */
TEST(is_fast_on_sorted_and_on_equal_values)
{
	const size_t n = 2000000;
	g_autofree double *values = g_new0(double, n);

	assert_near(clock_median(values, n), 0, 0);
	for (size_t i = 0; i < n; i++)
		values[i] = (double)i;
	assert_near(clock_median(values, n), (double)n / 2, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(finds_every_rank_among_repeated_values),
		cmocka_unit_test(is_fast_on_sorted_and_on_equal_values),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
