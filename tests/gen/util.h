// SPDX-License-Identifier: LGPL-2.1-or-later
/* Units, fatal errors, and files whose every failure is fatal. */
#ifndef GEN_UTIL_H
#define GEN_UTIL_H

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

#define US 1000LL
#define MS 1000000LL
#define SECOND 1000000000LL

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

enum {
	EXIT_IO = 1,
	EXIT_USAGE = 2
};

G_GNUC_NORETURN G_GNUC_PRINTF(2, 3) void die(int status, const char *format, ...);

/* Both take a name inside the output folder. */
FILE *output_open(const char *name);
void output_close(FILE *file, const char *name);

#endif
