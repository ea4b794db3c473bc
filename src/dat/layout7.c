// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Version 7: a chain of options sections, which point at everything else. The sections also lie
 * back to back, which finds those that the chain has lost.
 */
#include <inttypes.h>

#include "base/array.h"
#include "base/vector.h"
#include "dat/layout.h"

#define SECTION_COMPRESSED 1
#define MAX_LIKELY_SECTION_ID 63
#define CPU_RECORD_SIZE 20
#define CLOSING_OPTION_SIZE (OPTION_HEADER_SIZE + sizeof(uint64_t))
#define MAX_OPTIONS_SECTIONS 4096
#define MAX_SECTIONS (4 * MAX_OPTIONS_SECTIONS)
#define MAX_OPTIONS_EXPANSION 16

struct section {
	uint16_t id;
	struct dat_extent body;
};

struct layout7 {
	struct dat_file *file;
	GHashTable *claimed; /* the offsets of the bodies that options have led to */
	GArray *stats;
	uint64_t option_bytes;
	bool has_top_buffer, is_chain_broken;
};

/* False if it had been claimed before. */
static bool claim(struct layout7 *layout, uint64_t body)
{
	return g_hash_table_add(layout->claimed, g_memdup2(&body, sizeof(body)));
}

static int section_read(const struct dat_file *file, uint64_t offset, struct section *section,
			struct error *err)
{
	uint8_t header[SECTION_HEADER_SIZE] = {0};
	struct cursor in = cursor_over(header, sizeof(header), file->big_endian);

	if (dat_file_holds(file, offset, sizeof(header)) < sizeof(header))
		return error_set(err, -EBADMSG,
				 "the file is cut short at offset %" PRIu64
				 ", before the section at offset %" PRIu64,
				 file->size, offset);
	if (dat_file_read(file, offset, header, sizeof(header), err))
		return -EBADMSG;
	section->id = cursor_u16(&in);
	section->body.compressed = cursor_u16(&in) & SECTION_COMPRESSED;
	cursor_u32(&in); /* the name, which nothing needs */
	section->body.size = cursor_u64(&in);
	section->body.offset = offset + sizeof(header);
	return 0;
}

static int section_locate(const struct dat_file *file, uint64_t offset, uint16_t id,
			  struct dat_extent *body, struct error *err)
{
	struct section section;

	if (section_read(file, offset, &section, err))
		return -EBADMSG;
	if (section.id != id)
		return error_set(err, -EBADMSG,
				 "expected section %u at offset %" PRIu64 ", found %u", id, offset,
				 section.id);
	*body = section.body;
	return 0;
}

/* A CPU whose id is corrupt is lost; the lowest free id stands for it. */
static int cpus_parse(struct dat_file *file, struct dat_buffer *buffer, struct cursor records,
		      const struct dat_extent *section, struct error *err)
{
	const uint64_t limit =
		section->offset + dat_file_holds(file, section->offset, section->size);
	bool taken[DAT_MAX_CPUS] = {0};
	int status = 0, n_unknown = 0;

	while (cursor_left(&records) && !status) {
		const uint32_t id = cursor_u32(&records);
		struct dat_cpu cpu = {.id = (int)id, .data = *section, .limit = limit};

		cpu.data.offset = cursor_u64(&records);
		cpu.data.size = cursor_u64(&records);
		if (id >= DAT_MAX_CPUS || taken[id]) {
			dat_file_damage(file, "CPU %u, whose data is at offset %" PRIu64 ", is %s",
					id, cpu.data.offset,
					id < DAT_MAX_CPUS ? "listed twice"
							  : "beyond the limit of " G_STRINGIFY(
								    DAT_MAX_CPUS) " CPUs");
			n_unknown++;
			continue;
		}
		if (file->n_cpus && id >= (uint32_t)file->n_cpus)
			dat_file_damage(file,
					"CPU %u, whose data is at offset %" PRIu64
					", is not among the machine's %d",
					id, cpu.data.offset, file->n_cpus);
		taken[id] = true;
		cpu_check_start(file, &cpu, section->offset);
		status = buffer_add_cpu(file, buffer, cpu, err);
	}
	for (int id = 0; n_unknown && !status; id++)
		if (!taken[id]) {
			status = buffer_add_cpu(
				file, buffer, (struct dat_cpu){.id = id, .incomplete = true}, err);
			n_unknown--;
		}
	return status;
}

static int buffer_option_parse(struct layout7 *layout, struct cursor *in, struct error *err)
{
	struct dat_file *file = layout->file;
	const uint64_t offset = cursor_u64(in);
	const char *name = cursor_string(in);
	const char *clock = cursor_string(in);
	const uint32_t page_size = cursor_u32(in);
	const uint32_t n_cpus = cursor_u32(in);
	struct dat_extent section = {0};
	struct dat_buffer *buffer;

	if (in->overran)
		return error_set(err, -EBADMSG, "BUFFER option is cut short");
	if (n_cpus != cursor_left(in) / CPU_RECORD_SIZE)
		return error_set(err, -EBADMSG, "BUFFER option lists %u CPUs in %zu bytes", n_cpus,
				 cursor_left(in));
	if (n_cpus > DAT_MAX_CPUS)
		return error_set(err, -E2BIG, CPU_LIMIT_ERROR, n_cpus, DAT_MAX_CPUS);

	const int status = buffer_add(file, name, page_size, &buffer, err);

	if (status)
		return status;
	if (n_cpus && section_locate(file, offset, DAT_OPTION_BUFFER, &section, err)) {
		dat_file_damage(file, "%s", err->text);
		section = (struct dat_extent){0, file->size,
					      file->compression != DAT_COMPRESSION_NONE};
	}
	layout->has_top_buffer |= !*name;
	g_free(buffer->clock);
	buffer->clock = *clock ? g_strdup(clock) : NULL;
	return cpus_parse(file, buffer, cursor_take(in, (size_t)n_cpus * CPU_RECORD_SIZE), &section,
			  err);
}

static int option7_parse(void *context, struct option *option, struct error *err)
{
	struct layout7 *layout = context;
	const int section = option->id - DAT_OPTION_FIRST_SECTION;

	if (option->id == DAT_OPTION_BUFFER_TEXT)
		return error_set(err, -ENOTSUP, LATENCY_FORMAT_ERROR);
	if (option->id == DAT_OPTION_BUFFER)
		return buffer_option_parse(layout, &option->payload, err);
	if (option->id == DAT_OPTION_CPUSTAT)
		buffer_stats_add(layout->stats, &option->payload);
	if (section >= 0 && section < DAT_N_SECTIONS)
		return section_locate(layout->file, cursor_u64(&option->payload), option->id,
				      &layout->file->sections[section], err);
	return option_parse(layout->file, option, err);
}

static bool is_closing(struct cursor in)
{
	return cursor_u16(&in) == DAT_OPTION_DONE && cursor_u32(&in) == sizeof(uint64_t) &&
	       cursor_left(&in) >= sizeof(uint64_t);
}

/* Takes the closing option off the list. False if there is none. */
static bool take_closing(struct cursor *list, uint64_t *next)
{
	struct cursor in = *list;

	while (!in.overran && !is_closing(in)) {
		cursor_u16(&in);
		cursor_take(&in, cursor_u32(&in));
	}
	if (in.overran) {
		in = *list;
		cursor_take(&in, cursor_left(&in) - MIN(cursor_left(&in), CLOSING_OPTION_SIZE));
	}
	if (!is_closing(in))
		return false;
	list->end = in.at;
	cursor_take(&in, OPTION_HEADER_SIZE);
	*next = cursor_u64(&in);
	return true;
}

/* Fails with -EBADMSG if it cannot tell the offset of the next one. */
static int options_parse(struct layout7 *layout, struct dat_extent body, uint64_t *next,
			 struct error *err)
{
	struct dat_file *file = layout->file;
	const uint64_t claimed_size = body.size;

	if (!claim(layout, body.offset))
		return error_set(err, -EBADMSG, "the options loop back to offset %" PRIu64,
				 body.offset - SECTION_HEADER_SIZE);
	if (g_hash_table_size(layout->claimed) > MAX_OPTIONS_SECTIONS)
		return error_set(err, -E2BIG, "more sections of options than the limit of %d",
				 MAX_OPTIONS_SECTIONS);
	body.size = dat_file_holds(file, body.offset, body.size);

	g_autoptr(GBytes) content = dat_file_extent(file, &body, err);

	if (!content)
		return -EBADMSG;
	/* Sections that overlap could make a small file take long. */
	layout->option_bytes += g_bytes_get_size(content);
	if (layout->option_bytes > MIN(file->size * MAX_OPTIONS_EXPANSION, DAT_MAX_SECTION_SIZE))
		return error_set(err, -E2BIG,
				 "the options take more than the limit of %" PRIu64 " bytes",
				 MIN(file->size * MAX_OPTIONS_EXPANSION, DAT_MAX_SECTION_SIZE));
	g_array_append_val(file->option_lists, body);

	struct cursor list = cursor_over(g_bytes_get_data(content, NULL), g_bytes_get_size(content),
					 file->big_endian);
	const bool is_closed = take_closing(&list, next);
	const int status = option_list_walk(file, list, &body, option7_parse, layout, err);

	if (status || is_closed)
		return status;
	return error_set(err, -EBADMSG, "the options at offset %" PRIu64 " %s", body.offset,
			 body.size < claimed_size ? "are cut short" : "have no end");
}

static int chain_parse(struct layout7 *layout, uint64_t offset, struct error *err)
{
	int status = offset ? 0
			    : error_set(err, -EBADMSG,
					"the header has no offset of options at offset %" PRIu64,
					layout->file->options_start);

	while (offset && !status) {
		struct dat_extent body;

		status = section_locate(layout->file, offset, DAT_OPTION_DONE, &body, err);
		if (!status)
			status = options_parse(layout, body, &offset, err);
	}
	if (status != -EBADMSG)
		return status;
	dat_file_damage(layout->file, "%s", err->text);
	layout->is_chain_broken = layout->file->salvaged = true;
	return 0;
}

/* Padding reads as an options section of size 0, which cannot be. */
static bool is_likely(const struct section *section)
{
	return section->id <= MAX_LIKELY_SECTION_ID &&
	       (section->id != DAT_OPTION_DONE || section->body.size);
}

/* A recorder that was killed has left the size of its last section at 0. */
static GArray *sections_list(const struct dat_file *file, uint64_t offset)
{
	GArray *sections = g_array_new(FALSE, FALSE, sizeof(struct section));
	struct section section;
	struct error err;

	while (sections->len < MAX_SECTIONS && !section_read(file, offset, &section, &err) &&
	       is_likely(&section)) {
		g_array_append_val(sections, section);
		offset = section.body.offset +
			 dat_file_holds(file, section.body.offset, section.body.size);
	}

	struct section *last =
		sections->len ? &g_array_index(sections, struct section, sections->len - 1) : NULL;

	if (last && !last->body.size)
		last->body.size = UINT64_MAX;
	return sections;
}

static int compare_offsets(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static GArray *listed_offsets(const struct dat_file *file)
{
	GArray *offsets = g_array_new(FALSE, FALSE, sizeof(uint64_t));

	ptr_array_for_each(const struct dat_buffer, buffer, file->buffers)
		array_for_each(const struct dat_cpu, cpu, buffer->cpus)
			if (cpu->data.size)
				g_array_append_val(offsets, cpu->data.offset);
	g_array_sort(offsets, compare_offsets);
	return offsets;
}

static bool holds_any(const struct dat_extent *body, const GArray *offsets)
{
	const uint64_t *sorted = (const uint64_t *)offsets->data;
	const size_t first = PARTITION_POINT(i, 0, offsets->len, sorted[i] < body->offset);

	return first < offsets->len && sorted[first] - body->offset < body->size;
}

/* The sections of pages are in the order of the statistics: the top buffer's, then the others. */
static int unlisted_buffer_add(struct layout7 *layout, struct dat_extent body, guint place,
			       struct error *err)
{
	struct dat_file *file = layout->file;
	const uint64_t held = dat_file_holds(file, body.offset, body.size);
	const bool whole = held == body.size;
	g_autoptr(GArray) none = g_array_new(FALSE, FALSE, sizeof(struct cpu_stats));
	g_autofree char *name = g_strdup_printf("instance-%u", place);
	const struct buffer_stats stats =
		place < layout->stats->len && (place || !layout->has_top_buffer)
			? g_array_index(layout->stats, struct buffer_stats, place)
			: (struct buffer_stats){name, none};
	struct dat_buffer *buffer;

	body.size = held;
	if (whole && held <= file->page_size - body.offset % file->page_size)
		return 0;
	file->salvaged = true;
	dat_file_damage(file, "the list of CPUs for the data at offset %" PRIu64 " is missing",
			body.offset);

	const int status = buffer_add(file, stats.name, file->page_size, &buffer, err);

	return status ? status : buffer_salvage(file, buffer, body, whole, &stats, err);
}

static int lost_sections_recover(struct layout7 *layout, uint64_t start, struct error *err)
{
	struct dat_file *file = layout->file;
	g_autoptr(GArray) sections = sections_list(file, start);
	guint place = 0;

	array_for_each(const struct section, section, sections) {
		const int known = section->id - DAT_OPTION_FIRST_SECTION;
		uint64_t next;

		if (known >= 0 && known < DAT_N_SECTIONS && !file->sections[known].offset)
			file->sections[known] = section->body;
		if (section->id == DAT_OPTION_BUFFER_TEXT)
			return error_set(err, -ENOTSUP, LATENCY_FORMAT_ERROR);
		if (section->id != DAT_OPTION_DONE || !layout->is_chain_broken)
			continue;

		const int status = options_parse(layout, section->body, &next, err);

		if (status && status != -EBADMSG)
			return status;
	}

	g_autoptr(GArray) listed = listed_offsets(file);

	array_for_each(const struct section, section, sections) {
		if (section->id != DAT_OPTION_BUFFER)
			continue;

		const int status = holds_any(&section->body, listed)
					   ? 0
					   : unlisted_buffer_add(layout, section->body, place, err);

		if (status)
			return status;
		place++;
	}
	return 0;
}

static int compression_parse(struct dat_file *file, const char *name, struct error *err)
{
	for (file->compression = 0; file->compression <= DAT_COMPRESSION_ZSTD; file->compression++)
		if (!strcmp(name, dat_compression_name(file->compression)))
			return 0;
	return error_set(err, -ENOTSUP, "compression \"%s\" is not supported", name);
}

int layout7_parse(struct dat_file *file, struct window *in, struct error *err)
{
	g_autoptr(GHashTable) claimed =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
	g_autoptr(GArray) stats = buffer_stats_new();
	struct layout7 layout = {.file = file, .claimed = claimed, .stats = stats};
	int status = compression_parse(file, window_string(in), err);

	window_string(in); /* the compressor's version */
	file->options_start = in->offset;

	const uint64_t offset = window_uint(in, sizeof(uint64_t));

	if (in->overran)
		return error_set(err, -EBADMSG, HEADER_CUT_SHORT_ERROR, file->size);
	if (!status)
		status = chain_parse(&layout, offset, err);
	return status ? status : lost_sections_recover(&layout, in->offset, err);
}
