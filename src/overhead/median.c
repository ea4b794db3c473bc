// SPDX-License-Identifier: LGPL-2.1-or-later
#include "overhead/median.h"

#include <math.h>

#include "clock/select.h"

#define TAIL 0.025

/* How many samples at each end can be left out. Each is below the true median by a coin's toss. */
static size_t n_outside(size_t n)
{
	double exactly = ldexp(1, -(int)n), at_most = exactly;

	for (size_t k = 0;; k++) {
		exactly *= (double)(n - k) / (double)(k + 1);
		at_most += exactly;
		if (at_most > TAIL)
			return k;
	}
}

struct median median_of(double *samples, size_t n)
{
	const size_t outside = n_outside(n);
	struct median median;

	median.value = clock_select(samples, n, (n - 1) / 2) / 2;
	median.value += clock_select(samples, n, n / 2) / 2;
	median.low = clock_select(samples, n, outside);
	median.high = clock_select(samples, n, n - 1 - outside);
	return median;
}
