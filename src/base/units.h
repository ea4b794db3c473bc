// SPDX-License-Identifier: LGPL-2.1-or-later
/* Figures for people to read, the same in every locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct figure {
	char text[32];
};

/* Three digits and a unit, as "3.21 ms"; ticks as "3.21 Mt". */
struct figure duration_figure(int64_t ns, bool in_ticks);

/* As "12.3%". A part that is not nothing never shows as 0. */
struct figure share_figure(int64_t part, int64_t whole);

/* With that many decimals, and with `sign` also a plus. */
struct figure decimal_figure(double value, int decimals, bool sign);
