// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finding the file of a saved session's stream. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct saved_file {
	const char *path;
	int64_t time;		 /* of its last change, in seconds */
	const char *fingerprint; /* NULL if there is none; then the time tells */
};

/*
 * Looks at its old place, and then in and beside each of `folders`, by ever more of the end of its
 * path. NULL if it is nowhere.
 */
char *saved_file_find(const struct saved_file *file, const GPtrArray *folders);
