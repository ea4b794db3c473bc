// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/format_list.h"

#include <inttypes.h>

#define FORMAT_START "name: "
#define TRACER_SYSTEM "ftrace"
#define LENGTH_SIZE sizeof(uint64_t)
#define COUNT_SIZE sizeof(uint32_t)

static void system_list(GArray *list, const char *system, struct cursor *in)
{
	for (uint32_t n = cursor_u32(in); n && !in->overran; n--) {
		const struct format_text format = {system, cursor_take(in, cursor_u64(in))};

		if (cursor_left(&format.text))
			g_array_append_val(list, format);
	}
}

/* A system's first format follows its name and a count. The others follow text. */
static const char *system_before(struct cursor all, const uint8_t *format, const char *otherwise)
{
	if ((size_t)(format - all.at) <= LENGTH_SIZE + COUNT_SIZE)
		return otherwise;

	const uint8_t *end = format - LENGTH_SIZE - COUNT_SIZE - 1, *name = end;

	if (*end)
		return otherwise;
	while (name > all.at && (g_ascii_isalnum(name[-1]) || name[-1] == '_' || name[-1] == '-'))
		name--;
	return name < end ? (const char *)name : otherwise;
}

/* Text has no NUL, and the length that follows it has some. */
static struct cursor text_at(struct cursor all, const uint8_t *start)
{
	const size_t most = strnlen((const char *)start, all.end - start);
	const uint64_t stated =
		(size_t)(start - all.at) < LENGTH_SIZE
			? 0
			: load_uint(start - LENGTH_SIZE, LENGTH_SIZE, all.big_endian);
	const uint8_t *last_line_end = memrchr(start, '\n', most);

	if (stated && stated <= most && most - stated <= NAME_MAX && start[stated - 1] == '\n')
		return cursor_over(start, stated, all.big_endian);
	return cursor_over(start, last_line_end ? (size_t)(last_line_end + 1 - start) : most,
			   all.big_endian);
}

static void search(GArray *list, struct cursor all)
{
	struct format_text format = {.system = TRACER_SYSTEM};

	for (const uint8_t *at = all.at;
	     (at = memmem(at, all.end - at, FORMAT_START, strlen(FORMAT_START)));
	     at = format.text.end) {
		format.system = system_before(all, at, format.system);
		format.text = text_at(all, at);
		g_array_append_val(list, format);
	}
}

GArray *format_list(struct dat_file *file, enum dat_section section, GBytes *content)
{
	GArray *list = g_array_new(FALSE, FALSE, sizeof(struct format_text));
	const struct cursor all = cursor_over(g_bytes_get_data(content, NULL),
					      g_bytes_get_size(content), file->big_endian);
	struct cursor in = all;

	if (!cursor_left(&all))
		return list;
	if (section == DAT_SECTION_FTRACE_FORMATS)
		system_list(list, TRACER_SYSTEM, &in);
	else
		for (uint32_t n = cursor_u32(&in); n && !in.overran; n--)
			system_list(list, cursor_string(&in), &in);
	if (in.overran || cursor_left(&in)) {
		dat_file_damage(file, "the list of event formats at offset %" PRIu64 " is corrupt",
				file->sections[section].offset);
		search(g_array_set_size(list, 0), all);
	}
	return list;
}
