// SPDX-License-Identifier: LGPL-2.1-or-later
/* Builds the tables that the estimators return. */
#pragma once

#include <glib.h>

#include "clock/map.h"

/* An empty array of struct clock_sample. */
GArray *knots_new(void);

/* Leaves out a knot that is not later than the last on both clocks, so that the map only rises. */
void knots_add(GArray *knots, int64_t guest_time, int64_t offset);

/* Frees the array. */
struct clock_table knots_to_table(GArray *knots);

/* Maps times in place through one table. */
void knots_apply(struct clock_table *table, int64_t *times, size_t n);

/* Interpolated, with empty tables. */
struct clock_shift knots_new_shift(size_t n_tables);
