// SPDX-License-Identifier: LGPL-2.1-or-later
/* New files that get their names together, once all are whole, and never replace anything. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct staging;

struct staging *staging_new(void);

/* Removes the files, unless staging_commit() has succeeded. */
void staging_free(struct staging *staging);

/* Fails if anything has that name, even a broken link. */
int staging_check(const char *path, struct error *err);

/* Returns a descriptor for writing the file, which the caller closes; or a negative errno. */
int staging_add(struct staging *staging, const char *path, mode_t mode, struct error *err);

int staging_commit(struct staging *staging, struct error *err);
