// SPDX-License-Identifier: LGPL-2.1-or-later
/* cmocka, with the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>
#include <math.h>

#define US INT64_C(1000)
#define MS (1000 * US)
#define SECOND (1000 * MS)
#define DAY (86400 * SECOND)

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

#define assert_near(value, expected, tolerance)                                                    \
	do {                                                                                       \
		const double error_ = (double)((value) - (expected));                              \
                                                                                                   \
		if (!(fabs(error_) <= (double)(tolerance)))                                        \
			fail_msg("%s is off by %g", #value, error_);                               \
	} while (0)
