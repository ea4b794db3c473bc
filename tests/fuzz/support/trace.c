// SPDX-License-Identifier: LGPL-2.1-or-later
#include "support/trace.h"

#include "base/array.h"
#include "dat/layout.h"
#include "support/fuzz.h"

#define WORD 4
#define PAGE_HEADER_SIZE 16

static void put_zeros_until(GByteArray *bytes, size_t end)
{
	const size_t start = bytes->len;

	memset(g_byte_array_set_size(bytes, end)->data + start, 0, end - start);
}

static void put_section(struct dat_writer *out, enum dat_section section, GBytes *content)
{
	static const char page[] = "commit; size:8;";

	if (content) {
		dat_put(out, g_bytes_get_data(content, NULL), g_bytes_get_size(content));
	} else if (section == DAT_SECTION_HEADERS) {
		dat_put_string(out, "header_page");
		dat_put_uint(out, sizeof(page), sizeof(uint64_t));
		dat_put_string(out, page);
		dat_put_string(out, "header_event");
		dat_put_uint(out, 0, sizeof(uint64_t));
	} else {
		dat_put_uint(out, 0, section == DAT_SECTION_CMDLINES ? sizeof(uint64_t) : WORD);
	}
}

struct machine *fuzz_trace_open(const struct fuzz_trace *trace)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	struct dat_writer out = {.bytes = bytes, .big_endian = trace->big_endian};
	struct error err;

	dat_put_string(&out, DAT_MAGIC "6");
	dat_put_uint(&out, trace->big_endian, 1);
	dat_put_uint(&out, sizeof(uint64_t), 1);
	dat_put_uint(&out, FUZZ_PAGE_SIZE, WORD);
	for (enum dat_section section = 0; section < DAT_N_SECTIONS; section++)
		put_section(&out, section, trace->sections[section]);
	dat_put_uint(&out, FUZZ_CPUS, WORD);
	dat_put_string(&out, TAG_OPTIONS);
	if (trace->options)
		dat_put(&out, trace->options->data, trace->options->len);
	dat_put_uint(&out, DAT_OPTION_DONE, sizeof(uint16_t));
	dat_put_string(&out, TAG_FLYRECORD);

	const size_t start =
		round_up(bytes->len + (2 * FUZZ_CPUS + 1) * sizeof(uint64_t), FUZZ_PAGE_SIZE);

	for (size_t cpu = 0, offset = start; cpu < FUZZ_CPUS; cpu++) {
		const size_t size = trace->pages[cpu] ? trace->pages[cpu]->len : 0;

		dat_put_uint(&out, offset, sizeof(uint64_t));
		dat_put_uint(&out, size, sizeof(uint64_t));
		offset += size;
	}
	put_zeros_until(bytes, start);
	for (int cpu = 0; cpu < FUZZ_CPUS; cpu++)
		if (trace->pages[cpu])
			dat_put(&out, trace->pages[cpu]->data, trace->pages[cpu]->len);
	return machine_open(fuzz_file(bytes->data, bytes->len), &err);
}

void fuzz_trace_clear(struct fuzz_trace *trace)
{
	g_clear_pointer(&trace->options, g_byte_array_unref);
	for (int cpu = 0; cpu < FUZZ_CPUS; cpu++)
		g_clear_pointer(&trace->pages[cpu], g_byte_array_unref);
}

void fuzz_trace_add_page(struct fuzz_trace *trace, int cpu, const void *bytes, size_t size)
{
	if (!trace->pages[cpu])
		trace->pages[cpu] = g_byte_array_new();

	const size_t end = trace->pages[cpu]->len + FUZZ_PAGE_SIZE;

	g_byte_array_append(trace->pages[cpu], bytes, MIN(size, FUZZ_PAGE_SIZE));
	put_zeros_until(trace->pages[cpu], end);
}

void fuzz_trace_add_event(struct fuzz_trace *trace, int cpu, uint64_t time, struct cursor record)
{
	g_autoptr(GByteArray) page = g_byte_array_new();
	struct dat_writer out = {.bytes = page, .big_endian = trace->big_endian};
	const size_t size = MIN(cursor_left(&record), FUZZ_PAGE_SIZE - PAGE_HEADER_SIZE - 2 * WORD);

	dat_put_uint(&out, time, sizeof(uint64_t));
	dat_put_uint(&out, 2 * WORD + round_up(size, WORD), sizeof(uint64_t));
	dat_put_uint(&out, 0, WORD); /* a long event, with no time delta */
	dat_put_uint(&out, WORD + size, WORD);
	dat_put(&out, record.at, size);
	fuzz_trace_add_page(trace, cpu, page->data, page->len);
}

/* Otherwise each input would load the plugins from disk again. */
static void plugins_keep_loaded(void)
{
	static struct tep_plugin_list *plugins;
	static struct tep_handle *tep;

	if (tep)
		return;
	tep = tep_alloc();
	plugins = tep_load_plugins(tep);
	g_assert_nonnull(plugins);
}

static void event_print(struct machine *machine, const struct dat_event *event)
{
	plugins_keep_loaded();
	dat_formats_lock();
	g_assert_nonnull(dat_printer_info(machine_printer(machine), event));
	g_assert_nonnull(dat_printer_latency(machine_printer(machine), event));
	dat_formats_unlock();
}

size_t fuzz_read_events(struct machine *machine, bool print)
{
	struct dat_merge *merge = machine_merge(machine);
	int64_t latest = INT64_MIN;
	size_t n_events = 0;

	for (struct dat_batch batch; dat_merge_next(merge, &batch);)
		for (size_t i = 0; i < batch.n_events; i++) {
			const struct dat_event *event = batch.events[i];

			g_assert_cmpint(event->ts, >=, latest);
			g_assert_cmpint(event->run->cpu, <, machine->file->n_cpus);
			latest = event->ts;
			n_events += event->id != DAT_EVENT_LOST;
			if (print && event->id != DAT_EVENT_LOST)
				event_print(machine, event);
		}
	dat_merge_free(merge);
	return n_events;
}
