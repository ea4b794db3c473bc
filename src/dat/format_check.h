// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Checks an event's format before libtraceevent sees it. That parser trusts the kernel: it divides
 * by zero, follows NULL, and hands conversions to printf() as they come.
 */
#pragma once

#include "dat/cursor.h"

#define FORMAT_MAX_FIELD_SIZE UINT16_MAX

struct format_verdict {
	/* How much of the text is safe: all, the fields without the print format, or nothing. */
	size_t usable;
	const char *fault; /* NULL unless the text is damaged; a kernel's may only be unusual */
};

struct format_verdict format_check(struct cursor text);

/* The rest is for this folder. */

struct field_name {
	struct cursor name;
	bool is_dynamic, is_array;
};

enum print_verdict {
	PRINT_SAFE,
	PRINT_UNSUPPORTED,
	PRINT_UNKNOWN_FIELD,
};

/* Of what follows "print fmt: ". `fields` is an array of struct field_name. */
enum print_verdict print_grammar_check(struct cursor text, const GArray *fields);

/* One of printf()'s. */
struct conversion {
	char letter;
	char extension; /* of a pointer, as in %pS; else 0 */
	int n_longs;
	bool has_star;
	bool is_known;	/* every version of libtraceevent takes its arguments */
	bool is_packed; /* and finds them in a record of trace_printk() */
	bool is_safe;
};

/* Moves past the next conversion in a string; false if there is none. */
bool conversion_next(struct cursor *in, struct conversion *conversion);

bool conversions_are_safe(struct cursor string);
