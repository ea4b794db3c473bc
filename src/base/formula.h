// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <stdbool.h>
#include <string.h>

/* Whether a spreadsheet would run a cell with this text. An apostrophe before it prevents that. */
static inline bool text_is_formula(const char *text)
{
	const char first = text[strspn(text, " ")];

	return first && strchr("=+-@", first);
}
