// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/text.h"

#include <stdio.h>
#include <string.h>

/* The length of the character at `text` if it is safe to show, else 0. */
static size_t printable_length(const char *text, size_t left)
{
	if (g_ascii_isprint(*text))
		return 1;

	const gunichar c = g_utf8_get_char_validated(text, (gssize)left);

	return g_unichar_validate(c) && g_unichar_isprint(c) ? g_utf8_next_char(text) - text : 0;
}

/* Appends as much as is safe to show, and returns the rest. */
static const char *append_printable(GString *out, const char *text, const char *end)
{
	const char *plain = text;
	size_t step;

	while (text < end && (step = printable_length(text, end - text)))
		text += step;
	g_string_append_len(out, plain, text - plain);
	return text;
}

void text_append_escaped(GString *out, const char *text, size_t length)
{
	const char *end = text + length;

	while ((text = append_printable(out, text, end)) < end)
		g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
}

void text_append_json(GString *out, const char *json, size_t length)
{
	const char *end = json + length;

	for (; (json = append_printable(out, json, end)) < end; json = g_utf8_next_char(json)) {
		if (*json == '\n') {
			g_string_append_c(out, *json);
			continue;
		}

		g_autofree gunichar2 *units =
			g_utf8_to_utf16(json, g_utf8_next_char(json) - json, NULL, NULL, NULL);

		for (const gunichar2 *unit = units; unit && *unit; unit++)
			g_string_append_printf(out, "\\u%04x", *unit);
	}
}

char *text_escaped(const char *text)
{
	GString *out = g_string_new(NULL);

	text_append_escaped(out, text, strlen(text));
	return g_string_free(out, FALSE);
}

char *text_escaped_vprintf(const char *format, va_list args)
{
	g_autofree char *text = g_strdup_vprintf(format, args);

	return text_escaped(text);
}

void text_complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *line = text_escaped_vprintf(format, args);
	va_end(args);

	fprintf(stderr, "vmshark: %s\n", line);
}
