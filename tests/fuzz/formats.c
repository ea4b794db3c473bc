// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The input is a system's name, an event's format and the printk formats, each ended by a NUL, and
 * then a record of that event, which is printed.
 */
#include "base/array.h"
#include "dat/print_format.h"
#include "support/fuzz.h"
#include "support/trace.h"

static GBytes *section_make(const char *system, const char *text)
{
	struct dat_writer out = {.bytes = g_byte_array_new()};

	if (system) {
		dat_put_uint(&out, 1, sizeof(uint32_t));
		dat_put_string(&out, system);
		dat_put_uint(&out, 1, sizeof(uint32_t));
	}
	dat_put_uint(&out, strlen(text), system ? sizeof(uint64_t) : sizeof(uint32_t));
	dat_put(&out, text, strlen(text));
	return g_byte_array_free_to_bytes(out.bytes);
}

/* libtraceevent leaks a field's type if it has an __attribute__, and the stack ends in libc. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
	return "leak:vasprintf";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor in = cursor_over(data, size, false);
	const char *system = cursor_string(&in), *format = cursor_string(&in);

	/* A longer one is damage to the container. */
	if (strlen(system) > NAME_MAX)
		return 0;

	g_autoptr(GBytes) formats = section_make(system, format);
	g_autoptr(GBytes) printk = section_make(NULL, cursor_string(&in));
	struct fuzz_trace trace = {
		.sections = {[DAT_SECTION_EVENT_FORMATS] = formats, [DAT_SECTION_PRINTK] = printk}};

	fuzz_trace_add_event(&trace, 0, 1, in);

	struct machine *machine = fuzz_trace_open(&trace);

	g_assert_nonnull(machine);
	fuzz_read_events(machine, true);
	dat_formats_lock();
	dat_value_name(machine_formats(machine), cursor_u16(&in), "exit_reason", 0, 1);
	dat_formats_unlock();
	machine_free(machine);
	fuzz_trace_clear(&trace);
	return 0;
}
