// SPDX-License-Identifier: LGPL-2.1-or-later
/* Looking at files that may be anything. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Whether `path` is a regular file whose first bytes are those given. */
bool file_starts_with(const char *path, const void *prefix, size_t size);

/* A regular file of up to `limit` bytes, with a NUL after it. The error does not name the file. */
int file_read_small(const char *path, size_t limit, char **content, size_t *size,
		    struct error *err);

/* The name by which this process can open one of its descriptors. */
char *descriptor_path(int fd);

/* A file in memory with that content, or a negative errno. `flags` are memfd_create()'s. */
int memory_file_create(const void *bytes, size_t size, unsigned flags, struct error *err);
