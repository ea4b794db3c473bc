// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The input is a byte of flags, the size of the first list as a u16, and the options of two files.
 * They are linked, read on the clocks that result, and written again.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "base/array.h"
#include "base/files.h"
#include "dat/rewrite.h"
#include "support/fuzz.h"
#include "support/trace.h"

#define BIG_ENDIAN_FLAG 1

static struct machine *machine_with(struct cursor options, bool big_endian)
{
	static const uint8_t record[8];
	static const uint64_t times[FUZZ_CPUS] = {1, 2000, 3000000000, CLOCK_TIME_LIMIT};
	struct fuzz_trace trace = {.big_endian = big_endian, .options = g_byte_array_new()};

	g_byte_array_append(trace.options, options.at, cursor_left(&options));
	for (int cpu = 0; cpu < FUZZ_CPUS; cpu++)
		fuzz_trace_add_event(&trace, cpu, times[cpu],
				     cursor_over(record, sizeof(record), false));

	struct machine *machine = fuzz_trace_open(&trace);

	fuzz_trace_clear(&trace);
	return machine;
}

static void check_rewrite(const struct machine *machine, size_t n_events)
{
	g_autoptr(GByteArray) added = g_byte_array_new();
	const struct dat_edit edit = {.dropped = DAT_OPTION_BIT(DAT_OPTION_TRACEID),
				      .added = added};
	const struct dat_sink sink = {.fd = memfd_create("copy", 0)};
	g_autofree char *path = descriptor_path(sink.fd);
	struct error err;

	if (!dat_rewrite(machine->file, &edit, &sink, &err) && !machine->file->damage->len) {
		struct machine *copy = machine_open(path, &err);

		if (!copy)
			g_error("%s", err.text);
		g_assert_cmpuint(copy->file->trace_id, ==, 0);
		g_assert_cmpuint(fuzz_read_events(copy, false), ==, n_events);
		machine_free(copy);
	}
	close(sink.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct session *session = session_new(&session_default_options);
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	struct cursor in = cursor_over(data, size, false);
	const bool big_endian = cursor_uint(&in, 1) & BIG_ENDIAN_FLAG;
	const size_t first_size = cursor_u16(&in);
	const struct cursor first = cursor_take(&in, MIN(first_size, cursor_left(&in)));
	struct machine *const machines[] = {machine_with(first, big_endian),
					    machine_with(in, big_endian)};

	for (size_t i = 0; i < G_N_ELEMENTS(machines); i++)
		if (machines[i])
			g_ptr_array_add(session->machines, machines[i]);
	if (session->machines->len)
		session_link(session);
	ptr_array_for_each(struct machine, machine, session->machines)
		check_rewrite(machine, fuzz_read_events(machine, false));
	session_add_warnings(session, warnings);
	session_free(session);
	return 0;
}
