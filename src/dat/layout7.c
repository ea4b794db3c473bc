// SPDX-License-Identifier: LGPL-2.1-or-later
/* Version 7: a chain of options sections, which point at everything else. */
#include <inttypes.h>

#include "dat/layout.h"

#define SECTION_COMPRESSED 1
#define CPU_RECORD_SIZE 20
#define MAX_OPTIONS_SECTIONS 4096

static int section_locate(const struct dat_file *file, uint64_t offset, uint16_t id,
			  struct dat_extent *body, struct error *err)
{
	uint8_t header[SECTION_HEADER_SIZE] = {0};
	struct cursor in = cursor_over(header, sizeof(header), file->big_endian);

	if (dat_file_read(file, offset, header, sizeof(header), err))
		return error_set(err, -EBADMSG,
				 "the file is cut short: section %u at offset %" PRIu64
				 " is missing",
				 id, offset);

	const uint16_t found = cursor_u16(&in);

	if (found != id)
		return error_set(err, -EBADMSG,
				 "expected section %u at offset %" PRIu64 ", found %u", id, offset,
				 found);
	body->compressed = cursor_u16(&in) & SECTION_COMPRESSED;
	cursor_u32(&in); /* the name, which nothing needs */
	body->size = cursor_u64(&in);
	body->offset = offset + sizeof(header);
	return 0;
}

static int buffer_option_parse(struct dat_file *file, struct cursor *in, struct error *err)
{
	const uint64_t offset = cursor_u64(in);
	const char *name = cursor_string(in);
	const char *clock = cursor_string(in);
	const uint32_t page_size = cursor_u32(in);
	const uint32_t n_cpus = cursor_u32(in);
	struct dat_extent data = {0};

	if (in->overran)
		return error_set(err, -EBADMSG, "BUFFER option is cut short");
	if (n_cpus > cursor_left(in) / CPU_RECORD_SIZE)
		return error_set(err, -EBADMSG, "BUFFER option lists %u CPUs in %zu bytes", n_cpus,
				 cursor_left(in));
	if (n_cpus && section_locate(file, offset, DAT_OPTION_BUFFER, &data, err))
		return -EBADMSG;

	struct dat_buffer *buffer = buffer_add(file, name, page_size, err);

	if (!buffer)
		return -EBADMSG;
	g_free(buffer->clock);
	buffer->clock = *clock ? g_strdup(clock) : NULL;
	for (uint32_t i = 0; i < n_cpus; i++) {
		const uint32_t id = cursor_u32(in);

		data.offset = cursor_u64(in);
		data.size = cursor_u64(in);
		if (buffer_add_cpu(buffer, id, data, err))
			return -EBADMSG;
	}
	return 0;
}

static int option7_parse(struct dat_file *file, uint16_t id, struct cursor in, struct error *err)
{
	const int section = id - DAT_OPTION_FIRST_SECTION;

	if (id == DAT_OPTION_BUFFER)
		return buffer_option_parse(file, &in, err);
	if (section >= 0 && section < DAT_N_SECTIONS)
		return section_locate(file, cursor_u64(&in), id, &file->sections[section], err);
	option_parse(file, id, in);
	return 0;
}

/* Reads the options section at `*offset`, and moves that on to the next one. */
static int options_parse(struct dat_file *file, uint64_t *offset, struct error *err)
{
	struct dat_extent body;

	if (section_locate(file, *offset, DAT_OPTION_DONE, &body, err))
		return -EBADMSG;

	g_autoptr(GBytes) content = dat_file_extent(file, &body, err);

	if (!content)
		return -EBADMSG;
	g_array_append_val(file->option_lists, body);

	struct cursor in = cursor_over(g_bytes_get_data(content, NULL), g_bytes_get_size(content),
				       file->big_endian);

	for (;;) {
		const uint16_t id = cursor_u16(&in);
		struct cursor option = cursor_take(&in, cursor_u32(&in));

		if (in.overran)
			return error_set(err, -EBADMSG,
					 "the options at offset %" PRIu64 " are cut short",
					 *offset);
		if (id == DAT_OPTION_DONE) {
			*offset = cursor_u64(&option);
			return 0;
		}
		if (id == DAT_OPTION_BUFFER_TEXT)
			return error_set(err, -ENOTSUP, LATENCY_FORMAT_ERROR);
		if (option7_parse(file, id, option, err))
			dat_file_damage(file, "%s", err->text);
	}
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
	uint64_t visited[MAX_OPTIONS_SECTIONS];
	int status = compression_parse(file, window_string(in), err);

	window_string(in); /* the compressor's version */
	file->options_start = in->offset;

	uint64_t offset = window_uint(in, sizeof(uint64_t));

	if (in->overran)
		return error_set(err, -EBADMSG, "the header is cut short");
	for (size_t n = 0; offset && !status; n++) {
		if (n == MAX_OPTIONS_SECTIONS)
			return error_set(err, -E2BIG, "more than %d sections of options",
					 MAX_OPTIONS_SECTIONS);
		for (size_t i = 0; i < n; i++)
			if (visited[i] == offset) {
				dat_file_damage(file, "the options loop back to offset %" PRIu64,
						offset);
				return 0;
			}
		visited[n] = offset;
		status = options_parse(file, &offset, err);
	}
	return status;
}
