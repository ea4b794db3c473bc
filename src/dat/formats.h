// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A file's event formats and kernel symbols. A file can hold thousands of formats and megabytes of
 * symbols, of which few are ever needed, so each is parsed at its first use.
 *
 * libtraceevent keeps global state: hold the lock around every use of these functions and of what
 * they return. Reading a dat_field needs no lock.
 */
#pragma once

#include <event-parse.h>

#include "dat/block.h"
#include "dat/format_list.h"
#include "dat/symbols.h"

struct dat_formats;

/* Where an integer or a fixed-size string lies in an event. `size` is 0 if there is none. */
struct dat_field {
	uint32_t offset;
	uint16_t size;
	bool is_signed, big_endian;
};

void dat_formats_lock(void);
void dat_formats_unlock(void);

struct dat_formats *dat_formats_new(struct dat_file *file);

/* The same formats, for one thread that uses them without the lock. Free it before the original. */
struct dat_formats *dat_formats_twin(struct dat_formats *original);

void dat_formats_free(struct dat_formats *formats);

/* -1 if the file has no such event, or its fields are malformed. Needs no lock. */
int dat_formats_id(const struct dat_formats *formats, const char *system, const char *name);

/* "system/name", or NULL. Needs no lock. */
const char *dat_formats_name(const struct dat_formats *formats, int id);

struct tep_handle *dat_formats_tep(struct dat_formats *formats);

/* NULL if the format is missing or malformed. */
struct tep_event *dat_formats_event(struct dat_formats *formats, int id);

struct dat_field dat_formats_field(struct dat_formats *formats, int id, const char *name);

/* Whether every field, and all that a field points at, lies within the record. */
bool dat_formats_fits(struct dat_formats *formats, const struct dat_event *event);

/*
 * Adds the text of a record that fits its format. One that the library cannot print safely comes
 * out as its bare fields.
 */
void dat_formats_print(struct dat_formats *formats, int id, struct tep_record record,
		       struct trace_seq *text);

/* An array of struct format_text: as much of each format as libtraceevent may be given. */
GArray *dat_formats_checked_texts(const struct dat_formats *formats);

/* Whether the event's text can show its pid or flags. */
bool dat_formats_prints_common_fields(struct dat_formats *formats, int id);

/* Needs no lock. */
const struct dat_symbols *dat_formats_symbols(struct dat_formats *formats);

/* A tep_func_resolver_t for the file's kallsyms; `formats` is its private data. */
char *dat_formats_resolve(void *data, unsigned long long *address, char **module);

static inline bool dat_field_fits(struct dat_field field, const struct dat_event *event)
{
	return field.size && (uint64_t)field.offset + field.size <= event->size;
}

/* 0 if the field is missing, or lies beyond the record. */
static inline int64_t dat_field_read(struct dat_field field, const struct dat_event *event)
{
	if (!dat_field_fits(field, event) || field.size > sizeof(int64_t))
		return 0;
	if (G_LIKELY(field.size == sizeof(int32_t))) {
		const uint32_t word = load_uint(dat_event_data(event) + field.offset, sizeof(word),
						field.big_endian);

		return field.is_signed ? (int64_t)(int32_t)word : word;
	}

	const uint64_t value =
		load_uint(dat_event_data(event) + field.offset, field.size, field.big_endian);
	const unsigned unused_bits = field.is_signed ? 64 - 8 * field.size : 0;

	return (int64_t)(value << unused_bits) >> unused_bits;
}

/* The event as libtraceevent and KernelShark's plugins take it. */
static inline struct tep_record dat_event_record(const struct dat_event *event)
{
	struct tep_record record;

	memset(&record, 0, sizeof(record));
	record.ts = event->ts;
	record.offset = dat_event_locator(event);
	record.cpu = event->run->cpu;
	record.data = (void *)dat_event_data(event);
	record.size = record.record_size = (int)event->size;
	record.ref_count = 1;
	return record;
}
