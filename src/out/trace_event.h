// SPDX-License-Identifier: LGPL-2.1-or-later
/* Writes the Trace Event Format, one event a line. Each event goes to the latest process and track.
 */
#pragma once

#include "out/json.h"
#include "out/spool.h"
#include "vm/vcpu.h"

struct trace_writer {
	struct spool *spool;
	struct time_range range;
	int64_t origin;	  /* taken off all times */
	int pid, last_id; /* processes and tracks are numbered together, as on Linux */
	GString *slice_start;
	uint64_t n_slices;
};

/*
 * Viewers hold numbers as doubles. Returns what to take off values near `value` so that they stay
 * exact: 0, or a whole number of seconds.
 */
int64_t trace_origin_for(int64_t value);

struct trace_writer trace_begin(struct spool *spool, struct time_range range, bool in_ticks);
void trace_end(struct trace_writer *writer);

void trace_process(struct trace_writer *writer, const char *name);
void trace_track(struct trace_writer *writer, const char *name);

/* A name from a trace. Perfetto refuses a file with a raw control character, which JSON allows. */
json_object *trace_text(const char *text);

/* Puts into `label` what a slice has besides its times. Takes `args`, which may be NULL. */
void trace_label(GString *label, const char *category, const char *name, json_object *args);

/* Cut to the range, which it must touch. A track's slices must come in order, and not overlap. */
void trace_slice(struct trace_writer *writer, int64_t start, int64_t end, const GString *label);

/* Viewers call it "NAME UNIT". Neither is escaped. The value is as for spool_decimal(). */
struct trace_counter {
	const char *name, *unit;
	int decimals;
};

void trace_count(struct trace_writer *writer, const struct trace_counter *counter, int64_t time,
		 int64_t value);
