// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A block is what one thread reads and decodes at a time: a compressed chunk, or a few plain
 * pages, of one CPU.
 */
#pragma once

#include "dat/cursor.h"
#include "dat/file.h"
#include "dat/page_times.h"

/* The id of a mark that stands where events are missing. */
#define DAT_EVENT_LOST (-1)

/* Every event starts with u16 id, u8 flags, u8 preempt count, s32 pid. */
#define COMMON_PID_OFFSET 4
#define COMMON_SIZE 8

/* This many bytes can be read after a record: printing looks for a NUL, or reads a SCSI command. */
#define DAT_RECORD_SLACK 64

struct dat_block {
	uint64_t offset;
	uint32_t packed_size; /* 0 if plain */
	uint32_t size;	      /* 0 stands for data that cannot be read */
};

/* One buffer of one file, on a given clock. */
struct dat_source {
	struct dat_file *file;
	struct dat_buffer *buffer;
	const struct clock_map *clock;
	void *owner; /* for the caller */
};

struct dat_event {
	int64_t ts;
	const struct dat_run *run;
	uint32_t offset; /* of the record in its block */
	uint32_t size;	 /* of the record; for a mark, how many were lost, or 0 if not known */
	int32_t pid;
	int32_t id;
};

/* A decoded block. */
struct dat_run {
	const struct dat_source *source;
	int cpu;
	uint32_t block;
	uint8_t *bytes;
	struct dat_event *events;
	size_t n_events, n_marks;    /* the marks are among the events */
	size_t capacity, max_events; /* the room in `bytes` and in `events` */
	GArray *pages;		     /* struct dat_page, of those that have events */
};

/* Lists a CPU's blocks, unless that has been done. */
void dat_cpu_index(struct dat_file *file, const struct dat_buffer *buffer, struct dat_cpu *cpu);

/* Whether any CPU has a block that may hold events. */
bool dat_file_has_pages(struct dat_file *file);

/* Compressed data is a count, and then chunks. */
#define DAT_CHUNK_COUNT_SIZE 4

int dat_chunk_read(const struct dat_file *file, uint64_t offset, struct dat_block *chunk,
		   struct error *err);

/* The offset of the first thing that looks like a chunk; else `until`. */
uint64_t dat_chunk_search(const struct dat_file *file, uint64_t from, uint64_t until);

/* Fills `run` from one plain page, with its times as stored. False if that has no events. */
bool dat_page_read(struct dat_run *run, const struct dat_source *source, uint64_t offset,
		   uint32_t size, struct dat_page *page);

/*
 * Fills `run`, reusing its memory. What is damaged is noted in the file, and leaves a mark.
 * Times are on the source's clock and never fall; a leading mark that has none has INT64_MIN.
 */
void dat_run_decode(struct dat_run *run, const struct dat_source *source, const struct dat_cpu *cpu,
		    uint32_t block);

void dat_run_clear(struct dat_run *run);

static inline const uint8_t *dat_event_data(const struct dat_event *event)
{
	return event->run->bytes + event->offset;
}

/* A number by which a dat_records finds the event again on its CPU. */
static inline int64_t dat_event_locator(const struct dat_event *event)
{
	return (int64_t)event->run->block << 32 | event->offset;
}
