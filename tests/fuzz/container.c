// SPDX-License-Identifier: LGPL-2.1-or-later
/* The input is a whole file. Everything in it is read, but for the text of its formats. */
#include "base/array.h"
#include "session/machine.h"
#include "support/fuzz.h"

static void read_events(const struct machine *machine)
{
	struct dat_merge *merge = machine_merge(machine);
	struct dat_batch batch;
	int64_t latest = INT64_MIN;

	while (dat_merge_next(merge, &batch))
		for (size_t i = 0; i < batch.n_events; i++) {
			g_assert_cmpint(batch.events[i]->ts, >=, latest);
			g_assert_cmpint(batch.events[i]->run->cpu, <, machine->file->n_cpus);
			latest = batch.events[i]->ts;
		}
	dat_merge_free(merge);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file(data, size);
	struct error err;
	struct machine *machine = machine_open(path, &err);

	if (!machine) {
		g_assert_true(g_str_has_prefix(err.text, path));
		return 0;
	}
	machine_formats(machine);
	for (enum dat_section text = DAT_SECTION_KALLSYMS; text < DAT_N_SECTIONS; text++)
		g_free(dat_file_section_text(machine->file, text));
	read_events(machine);
	ptr_array_for_each(const char, note, machine->file->damage)
		g_assert_true(g_str_has_prefix(note, path));
	machine_free(machine);
	return 0;
}
