// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the parsers of the container's parts share. Private to this folder. */
#pragma once

#include "dat/cursor.h"
#include "dat/file.h"

#define NSEC_PER_USEC 1000

#define TIME_SHIFT_INTERPOLATE 1
#define SECTION_HEADER_SIZE 16
#define TAG_SIZE 10
#define TAG_OPTIONS "options  "
#define TAG_FLYRECORD "flyrecord"

/* Walks forward through a file without a system call for every small value. */
struct window {
	const struct dat_file *file;
	uint64_t offset; /* of the next byte to be read */
	uint64_t held_offset;
	GByteArray *held;
	bool overran;
};

struct window window_at(const struct dat_file *file, uint64_t offset);
void window_clear(struct window *window);

/* The result is valid until the next call. */
struct cursor window_take(struct window *window, uint64_t size);
const char *window_string(struct window *window);
uint64_t window_uint(struct window *window, size_t size);
void window_skip(struct window *window, uint64_t size);

int layout6_parse(struct dat_file *file, struct window *in, struct error *err);
int layout7_parse(struct dat_file *file, struct window *in, struct error *err);

/* Takes in an option that both versions store alike. A malformed one is noted as damage. */
void option_parse(struct dat_file *file, uint16_t id, struct cursor in);
int time_shift_parse(struct cursor in, struct dat_time_shift *time_shift, struct error *err);

/*
 * An option that only makes up for a fault of trace-cmd's reader is marked where that reader does
 * not look, and we skip it. A binary one cannot grow: `trace-cmd dump` ignores its size.
 */
#define STOCK_ONLY_TEXT "vmshark: for stock readers only" /* after a DATE or OFFSET's NUL */
#define STOCK_ONLY_TIME_SHIFT_FLAG (UINT32_C(1) << 30)
#define STOCK_ONLY_TSC_OFFSET 1

bool option_is_stock_only(uint16_t id, struct cursor in);

/* The name between the brackets of "local [global] counter", or NULL. */
char *active_clock(const struct cursor *text);

/* Adds an instance, or finds the top buffer if `name` is empty. NULL on failure. */
struct dat_buffer *buffer_add(struct dat_file *file, const char *name, uint32_t page_size,
			      struct error *err);
int buffer_add_cpu(struct dat_buffer *buffer, uint32_t id, struct dat_extent data,
		   struct error *err);

#define LATENCY_FORMAT_ERROR "this is a latency-format trace, which holds text and no events"
