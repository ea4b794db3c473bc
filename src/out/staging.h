// SPDX-License-Identifier: LGPL-2.1-or-later
/* New files that get their names together, once all are whole. */
#pragma once

#include <sys/types.h>

#include "dat/sink.h"
#include "session/pass.h"

enum staging_policy {
	STAGING_KEEP, /* a name that is taken is a failure */
	STAGING_REPLACE,
};

/* Whose file is being written, for `progress`, which may be NULL. */
struct machine_progress {
	const struct progress *progress;
	const struct machine *machine;
};

struct staging;

struct staging *staging_new(enum staging_policy policy);

/* Removes the files, unless staging_commit() has succeeded. */
void staging_free(struct staging *staging);

/* Fails if anything has that name, even a broken link. */
int staging_check(const char *path, struct error *err);

/* A trace can hold secrets, so what is made from a private one is private. */
mode_t staging_mode_like(const struct dat_file *file);

/* Fills in a sink for the file. It reports to `writing`, and lasts until staging_close(). */
int staging_add(struct staging *staging, const char *path, mode_t mode,
		struct machine_progress *writing, struct dat_sink *sink, struct error *err);

/* Ends the latest file, whose writing gave `status`. A failure of either names the file. */
int staging_close(struct staging *staging, int status, struct error *err);

int staging_commit(struct staging *staging, struct error *err);
