// SPDX-License-Identifier: LGPL-2.1-or-later
/* Words events as lines of text or JSON. Each thread needs a writer of its own. */
#pragma once
#include "session/machine.h"

/* What an event's line takes from the events before it. */
struct line_context {
	uint64_t n_lost; /* in the gap before it; 0 if not known */
	bool after_gap;
	uint16_t call_depth;
};

struct line_writer;

/* The events' sources must be machines'. `name_width` is that of the widest source_label(). */
struct line_writer *line_writer_new(bool json, size_t name_width);
void line_writer_free(struct line_writer *writer);

void line_append(struct line_writer *writer, GString *out, const struct dat_event *event,
		 struct line_context context);

/* "machine", or "machine:buffer". */
char *source_label(const struct dat_source *source);
