// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/select.h"

#include <stdint.h>

/* Knuth's MMIX generator. It picks the pivots, so that no pattern in a trace makes them bad. */
#define RANDOM_MULTIPLIER UINT64_C(6364136223846793005)
#define RANDOM_INCREMENT UINT64_C(1442695040888963407)
#define RANDOM_WEAK_BITS 16

/* Moves the values below `pivot` to the front, with no branch on them, and counts them. */
static size_t partition(double *values, size_t n, double pivot, int or_equal)
{
	size_t n_front = 0;

	for (size_t i = 0; i < n; i++) {
		const double value = values[i];

		values[i] = values[n_front];
		values[n_front] = value;
		n_front += or_equal ? !(value > pivot) : value < pivot;
	}
	return n_front;
}

double clock_select(double *values, size_t n, size_t rank)
{
	for (uint64_t random = n;;) {
		random = random * RANDOM_MULTIPLIER + RANDOM_INCREMENT;

		const double pivot = values[(random >> RANDOM_WEAK_BITS) % n];
		size_t passed = partition(values, n, pivot, 0);

		if (rank < passed) {
			n = passed;
			continue;
		}
		passed += partition(values + passed, n - passed, pivot, 1);
		if (rank < passed)
			return pivot;
		values += passed;
		n -= passed;
		rank -= passed;
	}
}

double clock_median(double *values, size_t n)
{
	return n ? clock_select(values, n, n / 2) : 0;
}
