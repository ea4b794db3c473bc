// SPDX-License-Identifier: LGPL-2.1-or-later
/* A median, with an interval that assumes nothing of the distribution: timings have long tails. */
#pragma once

#include <stddef.h>

/* Fewer samples have no 95% interval; with more, the odds of the rarest outcome underflow. */
#define MEDIAN_MIN_SAMPLES 6
#define MEDIAN_MAX_SAMPLES 1000

struct median {
	double value;
	double low, high; /* hold the true median 95 times in 100, or more */
};

/* Reorders the samples. */
struct median median_of(double *samples, size_t n);
