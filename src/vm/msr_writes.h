// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes to an MSR, which a guest logs as it makes them and its host as it handles them. */
#pragma once

#include "clock/align.h"
#include "dat/formats.h"
#include "dat/merge.h"

struct msr_writes {
	int id;
	struct dat_field is_write, msr, value;
	const GPtrArray *threads;
	GArray *marks; /* struct clock_mark */
};

/*
 * A host's marks are owned by their index among `threads`. For a guest that is NULL, and they are
 * owned by their CPU. False if the file lacks the event's format; clear `writes` either way.
 */
bool msr_writes_init(struct msr_writes *writes, struct dat_formats *formats,
		     const GPtrArray *threads);
void msr_writes_clear(struct msr_writes *writes);

struct dat_observer msr_writes_observer(struct msr_writes *writes);
struct clock_marks msr_writes_marks(const struct msr_writes *writes);
