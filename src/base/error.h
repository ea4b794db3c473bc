// SPDX-License-Identifier: LGPL-2.1-or-later
/* Failures: a negative errno for the caller, a sentence for the user. */
#pragma once

#include <errno.h>
#include <limits.h>

struct error {
	char text[2 * PATH_MAX];
};

__attribute__((format(printf, 2, 3))) void error_describe(struct error *err, const char *format,
							  ...);

/* A macro, so that static analysis sees which code comes back. */
#define error_set(err, code, ...) (error_describe(err, __VA_ARGS__), (code))

/* Puts "subject: " before the text. */
void error_prefix(struct error *err, const char *subject);
