// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/csv.h"

#include "base/formula.h"
#include "base/text.h"

/* Escaping leaves no line break, and nothing that is not UTF-8. */
void csv_add_text(GString *row, const char *text)
{
	g_autofree char *safe = text_escaped(text ? text : "");
	const char *quote = strpbrk(safe, ",;\"") ? "\"" : "";

	g_string_append(row, quote);
	if (text_is_formula(safe))
		g_string_append_c(row, '\'');
	for (const char *c = safe; *c; c++) {
		if (*c == '"')
			g_string_append_c(row, '"');
		g_string_append_c(row, *c);
	}
	g_string_append_printf(row, "%s,", quote);
}
