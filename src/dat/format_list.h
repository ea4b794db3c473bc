// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the text of each event format in a section, even if the lengths there are corrupt. */
#pragma once

#include "dat/cursor.h"
#include "dat/file.h"

struct format_text {
	const char *system;
	struct cursor text;
};

/* An array of struct format_text, which point into `content`. */
GArray *format_list(struct dat_file *file, enum dat_section section, GBytes *content);
