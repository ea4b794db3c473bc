// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes a session for other programs: as Trace Event JSON, or its vCPUs' intervals as CSV. */
#pragma once

#include "session/pass.h"

#define EXPORT_DEFAULT_STALLS 1000

enum export_format {
	EXPORT_JSON,
	EXPORT_CSV,
};

struct export_job {
	struct session *session; /* its options give the range */
	const char *path;
	const char *guest; /* NULL for all machines */
	size_t n_stalls;   /* how many of the longest to mark */

	enum export_format format; /* set by export_prepare() */
	const GPtrArray *vcpus;	   /* set by the caller after that: the guest's, or all */
	uint64_t n_records, size;  /* set by export_write() */
};

/*
 * Checks the path, and reads the session. Fails with -EINVAL if the suffix names no format. Here
 * and below, `progress` may be NULL, and a cancel gives -ECANCELED.
 */
int export_prepare(struct export_job *job, const struct progress *progress, struct error *err);

/* The file appears, or replaces an older one, only once it is whole. */
int export_write(struct export_job *job, const struct progress *progress, struct error *err);

/* As "Wrote 12 rows (1.2 kB) to a.csv." */
char *export_summary(const struct export_job *job);

/* What a reader of the file must be told, or NULL. */
const char *export_caveat(const struct export_job *job);
