// SPDX-License-Identifier: LGPL-2.1-or-later
#include "datfile.h"

#include "bytes.h"
#include "clock.h"
#include "config.h"

/* In version 7, the option that points to a block has the id of its section. */
enum section_id {
	SECTION_OPTIONS = 0,
	SECTION_BUFFER = 3,
	SECTION_STRINGS = 15,
	SECTION_HEADERS,
	SECTION_FTRACE_FORMATS,
	SECTION_EVENT_FORMATS,
	SECTION_KALLSYMS,
	SECTION_PRINTK,
	SECTION_CMDLINES,
};

#define SECTION_COMPRESSED 1

/* Small parts gather in pending; an offset that is known only later is patched in. */
struct writer {
	struct machine *machine;
	FILE *file;
	GString *pending;
};

static bool compressed(void)
{
	return config.compression != COMPRESSION_NONE;
}

static off_t writer_offset(const struct writer *out)
{
	return ftello(out->file) + (off_t)out->pending->len;
}

static void writer_flush(struct writer *out)
{
	fwrite(out->pending->str, 1, out->pending->len, out->file);
	g_string_truncate(out->pending, 0);
}

static void writer_add(struct writer *out, const GString *bytes)
{
	g_string_append_len(out->pending, bytes->str, (gssize)bytes->len);
}

/* Leaves room for a u64, and returns its offset for writer_patch(). */
static off_t writer_reserve(struct writer *out)
{
	bytes_add_int(out->pending, 0, 8);
	return writer_offset(out) - 8;
}

static void writer_patch(struct writer *out, off_t at, uint64_t value)
{
	writer_flush(out);
	fseeko(out->file, at, SEEK_SET);
	bytes_add_int(out->pending, value, 8);
	writer_flush(out);
	fseeko(out->file, 0, SEEK_END);
}

/* Returns the offset of the data. */
static off_t write_cpu_data(struct writer *out, const struct ring *ring)
{
	if (writer_offset(out) % config.page_size) {
		size_t padding = config.page_size - writer_offset(out) % config.page_size;
		g_autofree char *zeros = g_malloc0(padding);

		g_string_append_len(out->pending, zeros, (gssize)padding);
	}

	off_t offset = writer_offset(out);

	if (compressed())
		bytes_add_int(out->pending, ring->extents->len, 4);
	writer_flush(out);
	ring_copy(ring, out->file);
	return offset;
}

static void add_cmdlines(GString *out, const struct machine *machine)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (guint i = 0; i < machine->tasks->len; i++) {
		const struct task *task = machine->tasks->pdata[i];

		if (!task->unlisted)
			g_string_append_printf(text, "%d %s\n", task->pid, task->name);
	}
	bytes_add_text(out, text->str, 8);
}

static void add_block(GString *out, const struct machine *machine, enum section_id id)
{
	switch (id) {
	case SECTION_HEADERS:
		ring_add_headers(out);
		break;
	case SECTION_FTRACE_FORMATS:
		events_add_ftrace_formats(out);
		break;
	case SECTION_EVENT_FORMATS:
		events_add_formats(out);
		break;
	case SECTION_KALLSYMS:
		bytes_add_text(out, machine->kallsyms ? machine->kallsyms : "", 4);
		break;
	case SECTION_CMDLINES:
		add_cmdlines(out, machine);
		break;
	default: /* no printk formats */
		bytes_add_int(out, 0, 4);
	}
}

static void add_common_options(struct machine *machine)
{
	GString *options = machine->options;

	for (int buffer = 0; buffer < machine->n_buffers; buffer++) {
		if (buffer != BUFFER_TOP)
			option_add_text(options, OPTION_CPUSTAT, "\nBuffer: %s\n\n",
					buffer_names[buffer]);
		for (int cpu = 0; cpu < machine->n_cpus; cpu++)
			option_add_text(options, OPTION_CPUSTAT,
					"CPU: %d\nentries: 0\noverrun: %" PRIu64
					"\ncommit overrun: 0\ndropped events: 0\n"
					"read events: %" PRIu64 "\n",
					cpu, machine->rings[buffer][cpu].n_lost,
					machine->rings[buffer][cpu].n_events);
	}
	option_add_text(options, OPTION_TRACECLOCK, "[%s]\n", clock_name());
	option_add_text(options, OPTION_UNAME, "Linux %s 6.1.0 %s", machine->name,
			config.long_size == 8 ? "x86_64" : "i686");
	option_add_int(options, OPTION_TRACEID, machine->trace_id, 8);
	option_add_int(options, OPTION_CPUCOUNT, machine->n_cpus, 4);
	clock_add_tsc2nsec(options);
}

static void v6_write_buffer(struct writer *out, const struct ring *rings)
{
	int n_cpus = out->machine->n_cpus;
	g_autofree off_t *offset_at = g_new(off_t, n_cpus);
	g_autofree char *clock = g_strdup_printf("[%s]", clock_name());

	bytes_add_string(out->pending, "flyrecord");
	for (int cpu = 0; cpu < n_cpus; cpu++) {
		offset_at[cpu] = writer_reserve(out);
		bytes_add_int(out->pending, rings[cpu].size, 8);
	}
	bytes_add_text(out->pending, clock, 8);
	for (int cpu = 0; cpu < n_cpus; cpu++)
		writer_patch(out, offset_at[cpu], write_cpu_data(out, &rings[cpu]));
}

/* Returns where the option keeps the offset of the instance. */
static off_t v6_write_instance_option(struct writer *out)
{
	g_autoptr(GString) payload = g_string_new(NULL);

	bytes_add_int(payload, 0, 8);
	bytes_add_string(payload, buffer_names[BUFFER_INSTANCE]);
	option_add(out->pending, OPTION_BUFFER, payload);
	return writer_offset(out) - (off_t)payload->len;
}

static void v6_write(struct writer *out)
{
	const struct machine *machine = out->machine;
	off_t instance_at = 0;

	for (int id = SECTION_HEADERS; id <= SECTION_CMDLINES; id++)
		add_block(out->pending, machine, id);
	bytes_add_int(out->pending, machine->n_cpus, 4);
	bytes_add_string(out->pending, "options  ");
	writer_add(out, machine->options);
	if (machine->n_buffers > BUFFER_INSTANCE)
		instance_at = v6_write_instance_option(out);
	bytes_add_int(out->pending, OPTION_DONE, 2);

	v6_write_buffer(out, machine->rings[BUFFER_TOP]);
	if (instance_at) {
		writer_patch(out, instance_at, writer_offset(out));
		v6_write_buffer(out, machine->rings[BUFFER_INSTANCE]);
	}
}

/* Returns what v7_end_section() needs. */
static off_t v7_begin_section(struct writer *out, enum section_id id, bool packed)
{
	bytes_add_int(out->pending, id, 2);
	bytes_add_int(out->pending, packed ? SECTION_COMPRESSED : 0, 2);
	bytes_add_int(out->pending, 0, 4); /* every section is named by the first string */
	return writer_reserve(out);
}

static void v7_end_section(struct writer *out, off_t size_at)
{
	writer_patch(out, size_at, writer_offset(out) - size_at - 8);
}

static void v7_write_section(struct writer *out, enum section_id id, const GString *body)
{
	bool packed = compressed() && id != SECTION_OPTIONS;
	off_t size_at = v7_begin_section(out, id, packed);

	if (packed)
		bytes_add_compressed(out->pending, body->str, body->len);
	else
		writer_add(out, body);
	v7_end_section(out, size_at);
}

static void v7_write_buffer(struct writer *out, enum buffer buffer)
{
	const struct ring *rings = out->machine->rings[buffer];
	g_autoptr(GString) option = g_string_new(NULL);
	int n_listed = 0;

	for (int cpu = 0; cpu < out->machine->n_cpus; cpu++)
		n_listed += rings[cpu].size > 0;
	bytes_add_int(option, writer_offset(out), 8);
	bytes_add_string(option, buffer_names[buffer]);
	bytes_add_string(option, clock_name());
	bytes_add_int(option, config.page_size, 4);
	bytes_add_int(option, n_listed, 4);

	off_t size_at = v7_begin_section(out, SECTION_BUFFER, compressed());

	for (int cpu = 0; cpu < out->machine->n_cpus; cpu++) {
		if (!rings[cpu].size)
			continue;
		bytes_add_int(option, cpu, 4);
		bytes_add_int(option, write_cpu_data(out, &rings[cpu]), 8);
		/* As in trace-cmd 3.1, the size leaves out the count of chunks. */
		bytes_add_int(option, rings[cpu].size, 8);
	}
	v7_end_section(out, size_at);
	option_add(out->machine->options, OPTION_BUFFER, option);
}

static void v7_write(struct writer *out)
{
	struct machine *machine = out->machine;
	g_autoptr(GString) body = g_string_new(NULL);

	bytes_add_string(out->pending, compression_names[config.compression]);
	bytes_add_string(out->pending, ""); /* the compressor's version */

	off_t options_at = writer_reserve(out);

	for (int id = SECTION_HEADERS; id <= SECTION_CMDLINES; id++) {
		option_add_int(machine->options, id, writer_offset(out), 8);
		add_block(body, machine, id);
		v7_write_section(out, id, body);
		g_string_truncate(body, 0);
	}
	for (int buffer = 0; buffer < machine->n_buffers; buffer++)
		v7_write_buffer(out, buffer);

	option_add_int(machine->options, OPTION_DONE, 0, 8);
	writer_patch(out, options_at, writer_offset(out));
	v7_write_section(out, SECTION_OPTIONS, machine->options);
	bytes_add_string(body, "section");
	v7_write_section(out, SECTION_STRINGS, body);
}

void datfile_write(struct machine *machine)
{
	g_autoptr(GString) pending = g_string_new("\x17\x08\x44tracing");
	struct writer out = {machine, output_open(machine->file_name), pending};

	for (int buffer = 0; buffer < machine->n_buffers; buffer++)
		for (int cpu = 0; cpu < machine->n_cpus; cpu++)
			ring_finish(&machine->rings[buffer][cpu]);
	add_common_options(machine);

	bytes_add_string(pending, config.version == 6 ? "6" : "7");
	bytes_add_int(pending, config.big_endian, 1);
	bytes_add_int(pending, config.long_size, 1);
	bytes_add_int(pending, config.page_size, 4);
	if (config.version == 6)
		v6_write(&out);
	else
		v7_write(&out);
	writer_flush(&out);
	output_close(out.file, machine->file_name);
}
