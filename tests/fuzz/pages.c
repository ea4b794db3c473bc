// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The input is the starts of pages, each after a byte that picks a CPU of a host or its guest, and
 * its size as a u16. The formats are a real kernel's. The events are printed and analysed.
 */
#include "base/array.h"
#include "session/vcpus.h"
#include "support/fuzz.h"
#include "support/trace.h"
#include "vm/exits.h"
#include "vm/stalls.h"

#define HOST_ID 1
#define N_STALLS 5

static const struct dat_file *sample_open(GBytes **sections)
{
	struct error err;
	struct dat_file *file = dat_file_open(FUZZ_SAMPLE, &err);

	g_assert_nonnull(file);
	for (enum dat_section section = 0; section < DAT_SECTION_KALLSYMS; section++)
		sections[section] = dat_file_section(file, section);
	return file;
}

static void traces_begin(struct fuzz_trace *host, struct fuzz_trace *guest)
{
	static const struct dat_file *sample;
	static struct fuzz_trace empty;

	if (!sample)
		sample = sample_open(empty.sections);

	const struct dat_guest *listing = &g_array_index(sample->guests, struct dat_guest, 0);
	struct clock_sample none = {.time = 1, .ratio = 1};
	struct clock_table table = {.samples = &none, .n_samples = 1};
	const struct clock_shift shift = {.tables = &table, .n_tables = 1};
	struct dat_writer out = {0};

	*host = *guest = empty;
	out.bytes = host->options = g_byte_array_new();
	dat_put_trace_id(&out, HOST_ID);
	dat_put_guest(&out, listing);
	out.bytes = guest->options = g_byte_array_new();
	dat_put_trace_id(&out, listing->trace_id);
	dat_put_time_shift(&out, HOST_ID, &shift, FUZZ_CPUS);
}

static void analyse(struct session *session)
{
	g_autoptr(GPtrArray) vcpus = session_vcpus(session, WANT_EXITS | WANT_TIMELINES, NULL);
	const struct time_range range = session_range(session);

	vcpus_index(vcpus);

	g_autoptr(GArray) stalls = stalls_longest(vcpus, range, N_STALLS);
	struct exit_index *index =
		exit_index_new(vcpus, BY_VCPU | BY_DETAIL | BY_TASK | BY_FUNCTION);
	g_autoptr(GArray) groups = exit_groups_between(index, range);

	array_for_each(const struct stall, stall, stalls) {
		g_assert_cmpint(stall->duration, >=, 0);
		g_assert_cmpint(stall->duration, <=, stall->end - stall->start);
		stall_cause(stall);
		g_free(vcpu_exit_reason(stall->vcpu, stall->exit));
	}
	array_for_each(const struct exit_group, group, groups)
		g_assert_cmpuint(group->n_timed, <=, group->count);
	g_array_unref(victims_between(vcpus, range));
	exit_index_free(index);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct session *session = session_new(&session_default_options);
	struct fuzz_trace traces[2];
	bool has_guest = false;

	traces_begin(&traces[0], &traces[1]);
	for (struct cursor in = cursor_over(data, size, false); cursor_left(&in);) {
		const int lane = (int)cursor_uint(&in, 1) % (2 * FUZZ_CPUS);
		const size_t stated = cursor_u16(&in);
		const struct cursor page = cursor_take(&in, MIN(stated, cursor_left(&in)));

		fuzz_trace_add_page(&traces[lane / FUZZ_CPUS], lane % FUZZ_CPUS, page.at,
				    cursor_left(&page));
		has_guest |= lane >= FUZZ_CPUS;
	}
	for (int i = 0; i <= has_guest; i++) {
		struct machine *machine = fuzz_trace_open(&traces[i]);

		g_assert_nonnull(machine);
		g_ptr_array_add(session->machines, machine);
	}
	session_link(session);
	analyse(session);
	ptr_array_for_each(struct machine, machine, session->machines)
		fuzz_read_events(machine, true);
	session_free(session);
	fuzz_trace_clear(&traces[0]);
	fuzz_trace_clear(&traces[1]);
	return 0;
}
