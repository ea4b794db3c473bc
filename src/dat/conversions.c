// SPDX-License-Identifier: LGPL-2.1-or-later
/* The conversions in a print format's string, as libtraceevent finds them. */
#include "dat/format_check.h"

/* The library has 32 bytes for a conversion, and pads to any width. */
#define MAX_MODIFIERS 12
#define MAX_DIGITS 3

static char take_char(struct cursor *in)
{
	return (char)cursor_uint(in, 1);
}

static bool is_among(char c, const char *set)
{
	return c && strchr(set, c);
}

static struct conversion conversion_take(struct cursor *in)
{
	struct conversion found = {.is_known = true, .is_packed = true, .is_safe = true};
	int n_digits = 0, n_modifiers = 0, n_shorts = 0;
	char c;

	for (; is_among(c = take_char(in), "#hlLzZ.0123456789-+*"); n_modifiers++) {
		n_digits = g_ascii_isdigit(c) ? n_digits + 1 : 0;
		n_shorts += c == 'h';
		found.n_longs = c == 'L' ? 2 : is_among(c, "zZ") ? 1 : found.n_longs + (c == 'l');
		found.is_known &= c != '+';
		found.is_packed &= !is_among(c, "h-");
		found.is_safe &= n_digits <= MAX_DIGITS && !(found.has_star && c == '*');
		found.has_star |= c == '*';
	}
	found.letter = c;
	if (c == 'p' && cursor_left(in) && g_ascii_isalnum(*in->at))
		found.extension = (char)*in->at;
	found.is_known &= is_among(c, "duixXosp");
	/* The library guesses at the argument of %pM and its like. */
	found.is_packed &= found.is_known && (!found.extension || is_among(found.extension, "sSx"));
	/* With a size, characters would be read as wide ones. */
	found.is_safe &= c && c != '\\' && n_modifiers <= MAX_MODIFIERS && found.n_longs <= 2 &&
			 !(is_among(c, "sc") && (found.n_longs || n_shorts)) &&
			 !(c == '%' && n_modifiers);
	return found;
}

bool conversion_next(struct cursor *in, struct conversion *conversion)
{
	while (cursor_left(in)) {
		const char c = take_char(in);

		/* The library reads what follows a backslash, even if that is the end. */
		if (c == '\\' && (take_char(in) == '%' || in->overran)) {
			*conversion = (struct conversion){0};
			return true;
		}
		if (c != '%')
			continue;
		*conversion = conversion_take(in);
		if (conversion->letter != '%' || !conversion->is_safe)
			return true;
	}
	return false;
}

bool conversions_are_safe(struct cursor string)
{
	for (struct conversion conversion; conversion_next(&string, &conversion);)
		if (!conversion.is_safe)
			return false;
	return true;
}
