// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the user asks of a session, in the command and in the window alike. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Saved sessions store these numbers. */
enum clock_mode {
	CLOCK_MODE_REFINED = 0,
	CLOCK_MODE_RECORDED = 1,
	CLOCK_MODE_RAW = 2,
};

struct session_options {
	enum clock_mode clock;
	uint32_t tsc_khz;  /* 0: not given */
	int64_t from, to;  /* on the timeline, both included */
	bool headers_only; /* link by trace ids alone: no event is read to tell a host */
};

extern const struct session_options session_default_options;

/* What to open, in the words of a command line. */
struct request {
	char **paths;
	char *clock, *tsc_khz, *from, *to, *guest;
	char **offsets, **maps; /* each "GUEST=..." */
	gboolean no_peers;
	char *overhead;	       /* the path of a calibration */
	gboolean headers_only; /* set by the caller; it has no option here */
};

void request_clear(struct request *request);

/* The options of a request, for a GOptionContext. Free with g_free(). */
GOptionEntry *request_option_entries(struct request *request);

/* `in_ticks` tells how to read a time that has no decimal point. */
int request_options(const struct request *request, bool in_ticks, struct session_options *options,
		    struct error *err);

/* Seconds with up to nine decimals, exactly; or, with `in_ticks`, a whole number of ticks. */
int time_parse(const char *text, bool in_ticks, int64_t *time);

#define TIME_TEXT_SIZE 24

/* The reverse of time_parse(). Returns `text`. */
const char *time_format(int64_t time, bool in_ticks, char text[TIME_TEXT_SIZE]);

const char *clock_mode_name(enum clock_mode mode);
