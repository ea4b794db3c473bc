// SPDX-License-Identifier: LGPL-2.1-or-later
/* An array for millions of appends, where a call to g_array_append_vals() for each would show. */
#pragma once

#include <glib.h>

#include "base/huge_pages.h"

#define VECTOR(type)                                                                               \
	struct {                                                                                   \
		__typeof__(type) *at;                                                              \
		size_t n, capacity;                                                                \
	}

/* The new last element, not yet set. */
#define vector_push(vector)                                                                        \
	(G_UNLIKELY((vector)->n == (vector)->capacity)                                             \
		 ? (void)vector_reserve(vector, 2 * (vector)->capacity + 2)                        \
		 : (void)0,                                                                        \
	 &(vector)->at[(vector)->n++])

/* Sets the capacity, which must not be less than the length. */
#define vector_reserve(vector, wanted)                                                             \
	((vector)->capacity = (wanted),                                                            \
	 (vector)->at = (__typeof__((vector)->at))huge_realloc((vector)->at, (vector)->capacity,   \
							       sizeof(*(vector)->at)))

/* Makes room for the whole, if the elements so far are that `fraction` of it. */
#define vector_expect(vector, fraction)                                                            \
	((double)(vector)->n > (fraction) * (double)(vector)->capacity                             \
		 ? (void)vector_reserve(vector, (size_t)(1.2 * (double)(vector)->n / (fraction)))  \
		 : (void)0)

#define vector_shrink(vector) vector_reserve(vector, (vector)->n)

#define vector_last(vector) (&(vector)->at[(vector)->n - 1])

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared. */
#define vector_for_each(item, vector)                                                              \
	for (__typeof__((vector)->at) item = (vector)->at;                                         \
	     (item) && (item) < (vector)->at + (vector)->n; (item)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The first index in [low, high) for which `before`, an expression of `index`, is false. */
#define PARTITION_POINT(index, low, high, before)                                                  \
	__extension__({                                                                            \
		size_t index##_low = (low), index##_high = (high);                                 \
		while (index##_low < index##_high) {                                               \
			const size_t index = index##_low + (index##_high - index##_low) / 2;       \
			if (before)                                                                \
				index##_low = (index) + 1;                                         \
			else                                                                       \
				index##_high = index;                                              \
		}                                                                                  \
		index##_low;                                                                       \
	})
