// SPDX-License-Identifier: LGPL-2.1-or-later
/* Builds parts of a trace.dat file in memory. */
#pragma once

#include "dat/file.h"

struct dat_writer {
	GByteArray *bytes;
	bool big_endian;
	bool stock_only; /* clock options are marked so that we skip them */
};

void dat_put(struct dat_writer *out, const void *bytes, size_t size);
void dat_put_uint(struct dat_writer *out, uint64_t value, size_t size);
void dat_put_string(struct dat_writer *out, const char *string);

/* An option's payload goes between these two. The first returns what the second needs. */
size_t dat_option_begin(struct dat_writer *out, uint16_t id);
void dat_option_end(struct dat_writer *out, size_t start);

/* Each of these is one whole option. */
void dat_put_trace_id(struct dat_writer *out, uint64_t trace_id);
void dat_put_guest(struct dat_writer *out, const struct dat_guest *guest);
void dat_put_tsc2nsec(struct dat_writer *out, uint32_t mult, uint32_t shift);
void dat_put_date(struct dat_writer *out, int64_t date_ns);
void dat_put_offset(struct dat_writer *out, int64_t offset_ns);

/* In the latest layout. A CPU that has no samples gets those that we would read for it. */
void dat_put_time_shift(struct dat_writer *out, uint64_t host_id, const struct clock_shift *shift,
			int n_cpus);
