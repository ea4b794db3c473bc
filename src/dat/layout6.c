// SPDX-License-Identifier: LGPL-2.1-or-later
/* Version 6: the sections back to back, then options, then a table of CPUs for each buffer. */
#include <inttypes.h>

#include "base/array.h"
#include "dat/layout.h"

#define MAX_CLOCK_TEXT_SIZE 1024
#define MIN_TAG_BYTES 7

struct instance {
	uint64_t offset;
	char *name;
	bool is_found; /* there is a table at the offset */
};

struct layout6 {
	struct dat_file *file;
	GArray *instances;
	bool has_clock; /* a TRACECLOCK option announces a text after each table of CPUs */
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

/* Where a tag belongs, most of its bytes will do. */
static bool is_at(const struct layout6 *layout, struct window *in, const char tag[TAG_SIZE])
{
	const struct cursor found = window_peek(in, TAG_SIZE);
	size_t n_right = 0;

	for (size_t i = 0; i < cursor_left(&found); i++)
		n_right += found.at[i] == (uint8_t)tag[i];
	if (in->overran || cursor_left(&found) < TAG_SIZE || n_right < MIN_TAG_BYTES)
		return false;
	if (n_right < TAG_SIZE)
		dat_file_damage(layout->file, "the tag at offset %" PRIu64 " is corrupt",
				in->offset);
	return true;
}

static bool is_at_data(const struct layout6 *layout, struct window *in)
{
	return is_at(layout, in, TAG_FLYRECORD) || is_at(layout, in, TAG_LATENCY);
}

static bool is_data_tag(const uint8_t *bytes, G_GNUC_UNUSED const void *unused)
{
	return !memcmp(bytes, TAG_FLYRECORD, TAG_SIZE) || !memcmp(bytes, TAG_LATENCY, TAG_SIZE);
}

static bool is_tag(const uint8_t *bytes, const void *unused)
{
	return !memcmp(bytes, TAG_OPTIONS, TAG_SIZE) || is_data_tag(bytes, unused);
}

/* For when the lengths in the header do not lead to the tag. */
static int tag_search(struct window *in, uint64_t from,
		      bool (*is_wanted)(const uint8_t *, const void *), struct error *err)
{
	const uint64_t until = from + DAT_MAX_SECTION_SIZE;
	const uint64_t found = dat_file_search(in->file, from, until, TAG_SIZE, is_wanted, NULL);

	if (found == until &&
	    (in->overran || dat_file_holds(in->file, in->offset, TAG_SIZE) < TAG_SIZE))
		return error_set(err, -EBADMSG, HEADER_CUT_SHORT_ERROR, in->file->size);
	if (found == until)
		return error_set(err, -EBADMSG, "no table of CPUs at offset %" PRIu64, in->offset);
	in->offset = found;
	in->overran = false;
	return 0;
}

/* Leaves `in` at the first tag. */
static int sections_locate(struct layout6 *layout, struct window *in, struct error *err)
{
	struct dat_file *file = layout->file;
	const uint64_t start = in->offset;

	for (enum dat_section section = 0; section < DAT_N_SECTIONS; section++) {
		file->sections[section].offset = in->offset;
		skip_section(in, section);
		file->sections[section].size = in->offset - file->sections[section].offset;
	}
	window_skip(in, sizeof(uint32_t));
	if (is_at(layout, in, TAG_OPTIONS) || is_at_data(layout, in))
		return 0;
	if (tag_search(in, start + sizeof(uint32_t), is_tag, err))
		return -EBADMSG;
	file->salvaged = true;
	/* Formats can be told by their text; the other sections cannot. */
	memset(file->sections, 0, sizeof(file->sections));
	file->sections[DAT_SECTION_HEADERS] = file->sections[DAT_SECTION_EVENT_FORMATS] =
		(struct dat_extent){.offset = start, .size = in->offset - start};
	dat_file_damage(file,
			"a length between the offsets %" PRIu64 " and %" PRIu64
			" is corrupt; symbols and saved task names are lost",
			start, in->offset);
	return 0;
}

static int option6_parse(void *context, struct option *option, struct error *err)
{
	struct layout6 *layout = context;

	layout->has_clock |= option->id == DAT_OPTION_TRACECLOCK;
	if (option->id != DAT_OPTION_BUFFER)
		return option_parse(layout->file, option, err);

	struct instance instance = {.offset = cursor_u64(&option->payload)};

	if (!cursor_left(&option->payload) || !*option->payload.at)
		return error_set(err, -EBADMSG, "BUFFER option has no name");
	if (layout->instances->len + 1 == DAT_MAX_BUFFERS)
		return error_set(err, -E2BIG, BUFFER_LIMIT_ERROR, DAT_MAX_BUFFERS);
	instance.name = cursor_dup_text(&option->payload);
	g_array_append_val(layout->instances, instance);
	return 0;
}

/* Leaves `in` at the tag after them. */
static int options_parse(struct layout6 *layout, struct window *in, struct error *err)
{
	struct dat_file *file = layout->file;
	struct dat_extent place = {.offset = in->offset};

	while (window_uint(in, sizeof(uint16_t)) != DAT_OPTION_DONE && !in->overran)
		skip_text(in, sizeof(uint32_t));
	if (!is_at_data(layout, in) &&
	    tag_search(in, place.offset + sizeof(uint16_t), is_data_tag, err))
		return -EBADMSG;
	place.size = in->offset - place.offset;

	g_autoptr(GBytes) list = dat_file_extent(file, &place, err);

	if (!list)
		return -EBADMSG;

	struct cursor all = cursor_over(g_bytes_get_data(list, NULL), place.size, file->big_endian);

	place.size -= sizeof(uint16_t);

	const struct cursor options = cursor_take(&all, place.size);

	if (cursor_u16(&all) != DAT_OPTION_DONE)
		dat_file_damage(file, "the end of the options at offset %" PRIu64 " is corrupt",
				place.offset + place.size);
	g_array_append_val(file->option_lists, place);
	return option_list_walk(file, options, &place, option6_parse, layout, err);
}

static uint64_t next_table(const struct layout6 *layout, uint64_t offset)
{
	uint64_t next = layout->file->size;

	array_for_each(const struct instance, instance, layout->instances)
		if (instance->offset >= offset && instance->offset < next && instance->is_found)
			next = instance->offset;
	return next;
}

/* The recorder fills in a CPU's entry after its data, so one that was killed leaves zeros. */
static void unfinished_table_complete(struct dat_file *file, struct dat_buffer *buffer,
				      uint64_t data_start)
{
	struct dat_cpu *cpus = (struct dat_cpu *)buffer->cpus->data;
	guint first = buffer->cpus->len;

	while (first && !cpus[first - 1].data.offset && !cpus[first - 1].data.size)
		first--;
	if (first == buffer->cpus->len)
		return;
	for (guint i = 0; i < first; i++)
		data_start = MAX(data_start,
				 cpus[i].data.offset + dat_file_holds(file, cpus[i].data.offset,
								      cpus[i].data.size));
	data_start = round_up(MIN(data_start, file->size), buffer->page_size);
	if (data_start >= cpus[first].limit)
		return;
	dat_file_damage(file,
			"CPU %u: the recorder stopped while it wrote the data at offset %" PRIu64
			"; the rest, and that of later CPUs, is missing",
			first, data_start);
	file->salvaged = true;
	cpus[first].data =
		(struct dat_extent){.offset = data_start, .size = cpus[first].limit - data_start};
	for (guint i = first; i < buffer->cpus->len; i++)
		cpus[i].incomplete = true;
}

static int cpu_table_parse(const struct layout6 *layout, struct window *in, const char *name,
			   struct error *err)
{
	struct dat_file *file = layout->file;
	const uint64_t start = in->offset, limit = next_table(layout, start + 1);
	struct dat_buffer *buffer;

	if (is_at(layout, in, TAG_LATENCY))
		return error_set(err, -ENOTSUP, LATENCY_FORMAT_ERROR);
	window_skip(in, TAG_SIZE);

	const struct dat_extent place = {.offset = in->offset,
					 .size = 2 * sizeof(uint64_t) * file->n_cpus};
	struct cursor table = window_take(in, place.size);

	if (in->overran)
		return error_set(err, -EBADMSG,
				 "the table of CPUs at offset %" PRIu64 " is cut short", start);

	int status = buffer_add(file, name, file->page_size, &buffer, err);

	for (int id = 0; id < file->n_cpus && !status; id++) {
		struct dat_cpu cpu = {.id = id, .data.offset = cursor_u64(&table), .limit = limit};

		cpu.data.size = cursor_u64(&table);
		cpu_check_start(file, &cpu, place.offset);
		status = buffer_add_cpu(file, buffer, cpu, err);
	}
	if (status)
		return status;

	const uint64_t length = layout->has_clock ? window_uint(in, sizeof(uint64_t)) : 0;
	const struct cursor text = window_take(in, MIN(length, MAX_CLOCK_TEXT_SIZE));
	const uint64_t end = in->overran || length > MAX_CLOCK_TEXT_SIZE ? place.offset + place.size
									 : in->offset;

	buffer->cpu_table = place;
	buffer->clock = active_clock(&text);
	if (!*name)
		file->header_end = end;
	unfinished_table_complete(file, buffer, end);
	return 0;
}

static void instances_find(const struct layout6 *layout, struct window *in)
{
	array_for_each(struct instance, instance, layout->instances) {
		in->offset = instance->offset;
		instance->is_found = is_at(layout, in, TAG_FLYRECORD);
		if (!instance->is_found)
			dat_file_damage(
				layout->file, "buffer %s: %sno table of CPUs at offset %" PRIu64,
				instance->name,
				dat_file_holds(layout->file, instance->offset, TAG_SIZE) < TAG_SIZE
					? "the file is cut short: "
					: "",
				instance->offset);
	}
}

static int tables_parse(const struct layout6 *layout, struct window *in, struct error *err)
{
	const uint64_t top = in->offset;

	instances_find(layout, in);
	in->offset = top;

	const int status = cpu_table_parse(layout, in, "", err);

	if (status)
		return status;
	array_for_each(const struct instance, instance, layout->instances) {
		in->offset = instance->offset;
		in->overran = false;

		const int result =
			instance->is_found ? cpu_table_parse(layout, in, instance->name, err) : 0;

		if (result == -E2BIG)
			return result;
		if (result)
			dat_file_damage(layout->file, "buffer %s: %s", instance->name, err->text);
	}
	return 0;
}

static void instance_clear(void *instance)
{
	g_free(((struct instance *)instance)->name);
}

int layout6_parse(struct dat_file *file, struct window *in, struct error *err)
{
	g_autoptr(GArray) instances = g_array_new(FALSE, FALSE, sizeof(struct instance));
	struct layout6 layout = {.file = file, .instances = instances};

	g_array_set_clear_func(instances, instance_clear);
	if (sections_locate(&layout, in, err))
		return -EBADMSG;
	file->options_start = in->offset;
	in->offset -= sizeof(uint32_t);

	const uint32_t n_cpus = window_uint(in, sizeof(uint32_t));

	if (n_cpus > DAT_MAX_CPUS)
		return error_set(err, -E2BIG, CPU_LIMIT_ERROR, n_cpus, DAT_MAX_CPUS);
	file->n_cpus = (int)n_cpus;
	if (!is_at_data(&layout, in)) {
		window_skip(in, TAG_SIZE);

		const int status = options_parse(&layout, in, err);

		if (status)
			return status;
	}
	return tables_parse(&layout, in, err);
}
