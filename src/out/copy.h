// SPDX-License-Identifier: LGPL-2.1-or-later
/* What is written for one machine. */
#pragma once

#include "dat/rewrite.h"
#include "out/retime.h"

struct copy {
	struct machine *machine;
	char *path;
	uint64_t trace_id;
	bool retimed; /* false: it is not aligned, and its clock options stay as they are */
	const struct copy *host; /* NULL unless it is written as aligned with one */
	struct retiming retiming;
};

/* The file's own trace id, or else one from its content. Never 0. */
uint64_t copy_trace_id(const struct dat_file *file);

/* `copies` are all of the session's. Free `added` in the result. */
struct dat_edit copy_edit(const struct copy *copy, const GArray *copies);

/* Adds a sentence for each way in which a reader will not show the applied times. */
void copy_add_warnings(const struct copy *copy, GPtrArray *warnings);
