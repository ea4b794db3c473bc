// SPDX-License-Identifier: LGPL-2.1-or-later
/* Order statistics, in linear time on average whatever the order of the values. */
#pragma once

#include <stddef.h>

/* The value that sorting would put at `rank`, which is below `n`. Reorders the values. */
double clock_select(double *values, size_t n, size_t rank);

/* The upper median; 0 if there are no values. Reorders them. */
double clock_median(double *values, size_t n);
