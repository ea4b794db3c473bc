// SPDX-License-Identifier: LGPL-2.1-or-later
/* Wraps a part of a fuzzer's input in a sound version 6 file. */
#pragma once

#include "dat/cursor.h"
#include "dat/writer.h"
#include "session/session.h"

#define FUZZ_CPUS 4
#define FUZZ_PAGE_SIZE 4096

/* Whatever is NULL is left empty. */
struct fuzz_trace {
	bool big_endian;
	GBytes *sections[DAT_N_SECTIONS];
	GByteArray *options; /* without the closing one */
	GByteArray *pages[FUZZ_CPUS];
};

/* NULL if the file is refused. */
struct machine *fuzz_trace_open(const struct fuzz_trace *trace);

/* Frees all but the sections. */
void fuzz_trace_clear(struct fuzz_trace *trace);

/* Adds a page that starts with these bytes. */
void fuzz_trace_add_page(struct fuzz_trace *trace, int cpu, const void *bytes, size_t size);

/* Adds a page that holds one record. */
void fuzz_trace_add_event(struct fuzz_trace *trace, int cpu, uint64_t time, struct cursor record);

/* Reads a machine's events, perhaps prints them, checks their order, and returns their number. */
size_t fuzz_read_events(struct machine *machine, bool print);
