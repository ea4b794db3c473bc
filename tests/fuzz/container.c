// SPDX-License-Identifier: LGPL-2.1-or-later
/* The input is a whole file. Everything in it is read; the other targets go deeper into parts. */
#include "base/array.h"
#include "support/fuzz.h"
#include "support/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file(data, size);
	struct error err;
	struct machine *machine = machine_open(path, &err);

	if (!machine) {
		g_assert_true(g_str_has_prefix(err.text, path));
		return 0;
	}
	dat_formats_symbols(machine_formats(machine));
	g_free(dat_file_section_text(machine->file, DAT_SECTION_PRINTK));
	g_free(dat_file_section_text(machine->file, DAT_SECTION_CMDLINES));
	fuzz_read_events(machine, false);
	ptr_array_for_each(const char, note, machine->file->damage)
		g_assert_true(g_str_has_prefix(note, path));
	machine_free(machine);
	return 0;
}
