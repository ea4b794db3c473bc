// SPDX-License-Identifier: LGPL-2.1-or-later
/* Version 6: the sections back to back, then options, then a table of CPUs for each buffer. */
#include <inttypes.h>

#include "base/array.h"
#include "dat/layout.h"

#define MAX_CLOCK_TEXT_SIZE 1024

struct instance {
	uint64_t offset;
	char *name;
};

static void skip_text(struct window *in, size_t length_size)
{
	window_skip(in, window_uint(in, length_size));
}

static void skip_formats(struct window *in)
{
	for (uint32_t n = window_uint(in, sizeof(uint32_t)); n && !in->overran; n--)
		skip_text(in, sizeof(uint64_t));
}

static void skip_section(struct window *in, enum dat_section section)
{
	switch (section) {
	case DAT_SECTION_HEADERS:
		for (int text = 0; text < 2; text++) {
			window_string(in);
			skip_text(in, sizeof(uint64_t));
		}
		break;
	case DAT_SECTION_FTRACE_FORMATS:
		skip_formats(in);
		break;
	case DAT_SECTION_EVENT_FORMATS:
		for (uint32_t n = window_uint(in, sizeof(uint32_t)); n && !in->overran; n--) {
			window_string(in);
			skip_formats(in);
		}
		break;
	case DAT_SECTION_CMDLINES:
		skip_text(in, sizeof(uint64_t));
		break;
	default:
		skip_text(in, sizeof(uint32_t));
	}
}

static bool take_tag(struct window *in, const char tag[TAG_SIZE])
{
	const struct window before = *in;
	struct cursor found = window_take(in, TAG_SIZE);

	if (cursor_expect(&found, tag, TAG_SIZE))
		return true;
	in->offset = before.offset;
	return false;
}

/* Returns whether there is a TRACECLOCK option, which announces a text after each CPU table. */
static bool options_parse(struct dat_file *file, struct window *in, GArray *instances)
{
	struct dat_extent list = {.offset = in->offset};
	bool has_clock = false;
	uint16_t id;

	while ((id = window_uint(in, sizeof(uint16_t))) != DAT_OPTION_DONE) {
		struct cursor option = window_take(in, window_uint(in, sizeof(uint32_t)));

		if (in->overran)
			break;
		has_clock |= id == DAT_OPTION_TRACECLOCK;
		if (id == DAT_OPTION_BUFFER) {
			struct instance instance = {.offset = cursor_u64(&option)};

			instance.name = cursor_dup_text(&option);
			g_array_append_val(instances, instance);
		} else {
			option_parse(file, id, option);
		}
	}
	list.size = in->offset - list.offset;
	g_array_append_val(file->option_lists, list);
	return has_clock;
}

static int cpu_table_parse(struct dat_file *file, struct window *in, const char *name,
			   bool has_clock, struct error *err)
{
	const uint64_t start = in->offset;

	if (take_tag(in, "latency  "))
		return error_set(err, -ENOTSUP, LATENCY_FORMAT_ERROR);
	if (!take_tag(in, TAG_FLYRECORD))
		return error_set(err, -EBADMSG, "no table of CPUs at offset %" PRIu64, start);

	struct dat_buffer *buffer = buffer_add(file, name, file->page_size, err);

	if (!buffer)
		return -EBADMSG;
	buffer->cpu_table.offset = in->offset;
	for (int cpu = 0; cpu < file->n_cpus; cpu++) {
		struct dat_extent data = {.offset = window_uint(in, sizeof(uint64_t))};

		data.size = window_uint(in, sizeof(uint64_t));
		if (in->overran)
			return error_set(err, -EBADMSG,
					 "the table of CPUs at offset %" PRIu64 " is cut short",
					 start);
		if (buffer_add_cpu(buffer, cpu, data, err))
			return -EBADMSG;
	}
	buffer->cpu_table.size = in->offset - buffer->cpu_table.offset;

	const uint64_t length = has_clock ? window_uint(in, sizeof(uint64_t)) : 0;
	const struct cursor text = window_take(in, MIN(length, MAX_CLOCK_TEXT_SIZE));

	buffer->clock = active_clock(&text);
	if (!*name)
		file->header_end = in->overran || length > MAX_CLOCK_TEXT_SIZE
					   ? buffer->cpu_table.offset + buffer->cpu_table.size
					   : in->offset;
	return 0;
}

static void instance_parse(struct dat_file *file, const struct instance *instance, bool has_clock)
{
	struct window in = window_at(file, instance->offset);
	struct error err;

	if (!*instance->name)
		dat_file_damage(file, "a buffer instance has no name");
	else if (cpu_table_parse(file, &in, instance->name, has_clock, &err))
		dat_file_damage(file, "buffer %s: %s", instance->name, err.text);
	window_clear(&in);
}

static void instance_clear(void *instance)
{
	g_free(((struct instance *)instance)->name);
}

int layout6_parse(struct dat_file *file, struct window *in, struct error *err)
{
	g_autoptr(GArray) instances = g_array_new(FALSE, FALSE, sizeof(struct instance));

	g_array_set_clear_func(instances, instance_clear);
	for (enum dat_section section = 0; section < DAT_N_SECTIONS; section++) {
		file->sections[section].offset = in->offset;
		skip_section(in, section);
		file->sections[section].size = in->offset - file->sections[section].offset;
	}

	const uint32_t n_cpus = window_uint(in, sizeof(uint32_t));

	if (in->overran)
		return error_set(err, -EBADMSG, "the header is cut short at offset %" PRIu64,
				 in->offset);
	if (n_cpus > DAT_MAX_CPUS)
		return error_set(err, -E2BIG, "%u CPUs are beyond the limit of %d", n_cpus,
				 DAT_MAX_CPUS);
	file->n_cpus = (int)n_cpus;
	file->options_start = in->offset;

	const bool has_clock = take_tag(in, TAG_OPTIONS) && options_parse(file, in, instances);

	if (in->overran)
		return error_set(err, -EBADMSG, "the options are cut short at offset %" PRIu64,
				 in->offset);

	const int status = cpu_table_parse(file, in, "", has_clock, err);

	if (status)
		return status;
	array_for_each(struct instance, instance, instances)
		instance_parse(file, instance, has_clock);
	return 0;
}
