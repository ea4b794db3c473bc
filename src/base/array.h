// SPDX-License-Identifier: LGPL-2.1-or-later
/* Loops over GLib's arrays. */
#pragma once

#include <glib.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is being declared

/* `item` points at each element of a GArray of `type`. */
#define array_for_each(type, item, array)                                                          \
	for (__typeof__(type) *item##_first = (__typeof__(type) *)(void *)(array)->data,           \
			      *item = item##_first;                                                \
	     (item) && (item) < item##_first + (array)->len; (item)++)

/* `item` is each pointer to `type` in a GPtrArray. The array may grow meanwhile. */
#define ptr_array_for_each(type, item, array)                                                      \
	for (guint item##_index = 0, item##_go = 1; item##_go; item##_go = 0)                      \
		for (__typeof__(type) *item;                                                       \
		     item##_index < (array)->len &&                                                \
		     ((item) = (__typeof__(type) *)(array)->pdata[item##_index]);                  \
		     item##_index++)

// NOLINTEND(bugprone-macro-parentheses)

/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline int compare_int64(const void *a, const void *b)
{
	return COMPARE(*(const gint64 *)a, *(const gint64 *)b);
}
