// SPDX-License-Identifier: LGPL-2.1-or-later
/* What every unit test needs: cmocka, and random numbers that are the same on every run. */
#pragma once

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Defines a test. Each starts from one seed, so that it fails alone as it does among others. */
#define TEST(name)                                                                                 \
	static void name##_body(void);                                                             \
	static void name(G_GNUC_UNUSED void **state)                                               \
	{                                                                                          \
		g_random_set_seed(1);                                                              \
		name##_body();                                                                     \
	}                                                                                          \
	static void name##_body(void)

/* From `low` to `high`, both included. */
static inline int64_t random_between(int64_t low, int64_t high)
{
	const uint64_t upper = g_random_int();
	const uint64_t bits = upper << 32 | g_random_int();
	const unsigned __int128 n_values = (__int128)high - low + 1;

	return low + (int64_t)(bits * n_values >> 64);
}
