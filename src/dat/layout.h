// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the parsers of the container's parts share. Private to this folder. */
#pragma once

#include "dat/cursor.h"
#include "dat/file.h"

#define NSEC_PER_USEC 1000

#define TIME_SHIFT_INTERPOLATE 1
#define SECTION_HEADER_SIZE 16
#define OPTION_HEADER_SIZE 6
#define TAG_SIZE 10
#define TAG_OPTIONS "options  "
#define TAG_FLYRECORD "flyrecord"
#define TAG_LATENCY "latency  "

static inline uint64_t round_up(uint64_t size, uint64_t unit)
{
	return (size + unit - 1) / unit * unit;
}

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
/* As above, but stays where it is, and gives fewer bytes at the end of the file. */
struct cursor window_peek(struct window *window, uint64_t size);
const char *window_string(struct window *window);
uint64_t window_uint(struct window *window, size_t size);
void window_skip(struct window *window, uint64_t size);

int layout6_parse(struct dat_file *file, struct window *in, struct error *err);
int layout7_parse(struct dat_file *file, struct window *in, struct error *err);

/* One option of a list. */
struct option {
	uint16_t id;
	struct cursor payload;
};

/*
 * Gives `take` each option of a list that lacks its closing one. What is malformed, or fails with
 * -EBADMSG, is noted as damage and passed over; any other failure ends the walk.
 */
int option_list_walk(struct dat_file *file, struct cursor list, const struct dat_extent *place,
		     int (*take)(void *context, struct option *option, struct error *err),
		     void *context, struct error *err);

/* Takes in an option that both versions store alike. */
int option_parse(struct dat_file *file, struct option *option, struct error *err);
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

/* Adds an instance, or finds the top buffer if `name` is empty. */
int buffer_add(struct dat_file *file, const char *name, uint32_t page_size,
	       struct dat_buffer **added, struct error *err);
int buffer_add_cpu(struct dat_file *file, struct dat_buffer *buffer, struct dat_cpu cpu,
		   struct error *err);

/* Drops data that is said to start before `floor`. */
void cpu_check_start(struct dat_file *file, struct dat_cpu *cpu, uint64_t floor);

/* Once all CPUs are listed: gives no byte to two of them, drops the empty ones, and sorts them. */
void extents_settle(struct dat_file *file);

/* What the CPUSTAT options say of one buffer. */
struct buffer_stats {
	char *name;
	GArray *cpus; /* struct cpu_stats, of those that had events */
};

struct cpu_stats {
	int id;
	uint64_t n_events;
};

/* An array of struct buffer_stats, which starts with the top buffer's. */
GArray *buffer_stats_new(void);
void buffer_stats_add(GArray *all, const struct cursor *option);

/*
 * Finds the CPUs in a version 7 section of pages that no BUFFER option describes. The section is
 * `whole` unless the file ends within it.
 */
int buffer_salvage(struct dat_file *file, struct dat_buffer *buffer, struct dat_extent section,
		   bool whole, const struct buffer_stats *stats, struct error *err);

#define HEADER_CUT_SHORT_ERROR "the file is cut short in its header, at offset %" PRIu64
#define BUFFER_LIMIT_ERROR "more buffers than the limit of %d"
#define CPU_LIMIT_ERROR "%u CPUs are beyond the limit of %d"
#define LATENCY_FORMAT_ERROR "this is a latency-format trace, which holds text and no events"
