// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes copies of a session's files that carry its alignment. */
#pragma once

#include "session/pass.h"

struct attached_file {
	const struct machine *machine;
	char *path;
	uint64_t trace_id;
	bool aligned; /* it got a TIME_SHIFT option against a host of the session */
};

struct attach_report {
	GArray *files;	     /* struct attached_file */
	GPtrArray *warnings; /* where a reader will not show the applied times */
};

/*
 * Writes every file into `folder`, which is created, under its own name. On failure, or if it is
 * cancelled (-ECANCELED), no file is left. `progress` may be NULL. Clear `report` in any case.
 */
int attach_write(struct session *session, const char *folder, const struct progress *progress,
		 struct attach_report *report, struct error *err);

void attach_report_clear(struct attach_report *report);
