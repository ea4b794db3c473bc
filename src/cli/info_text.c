// SPDX-License-Identifier: LGPL-2.1-or-later
#include <inttypes.h>
#include <stdio.h>

#include "base/array.h"
#include "cli/info.h"
#include "cli/table.h"
#include "session/verdict.h"

#define INDENT "  "
#define FIELD INDENT "%-10s"

static void print_file(const struct dat_file *file)
{
	print_line(FIELD "%s", "file", file->path);
	print_line(FIELD "version %d, %s, %d-bit %s-endian, %d CPUs", "format", file->version,
		   file->compression ? dat_compression_name(file->compression) : "not compressed",
		   8 * file->long_size, file->big_endian ? "big" : "little", file->n_cpus);
	for (guint i = 1; i < file->buffers->len; i++)
		print_line(FIELD "%s", "instance", dat_file_buffer(file, i)->name);
	if (file->uname)
		print_line(FIELD "%s", "system", file->uname);
	if (file->trace_id)
		print_line(FIELD "0x%016" PRIx64, "trace id", file->trace_id);
}

static void print_census(const struct machine *machine)
{
	const struct census *census = &machine->census;
	char first[TIME_TEXT_SIZE], last[TIME_TEXT_SIZE];

	if (!census->complete)
		return;
	if (census->n_events)
		print_line(FIELD "%" PRIu64 ", recorded from %s to %s %s", "events",
			   census->n_events,
			   time_format(census->first_ts, machine->in_ticks, first),
			   time_format(census->last_ts, machine->in_ticks, last),
			   machine->in_ticks ? "ticks" : "s");
	else
		print_line(FIELD "none", "events");
	if (census->n_uncounted_gaps)
		print_line(FIELD "%" PRIu64 " and an unknown number more; gaps: %" PRIu64
				 ", %" PRIu64 " of them without a count",
			   "lost", census->n_lost, census->n_gaps, census->n_uncounted_gaps);
	else if (census->n_gaps)
		print_line(FIELD "%" PRIu64 "; gaps: %" PRIu64, "lost", census->n_lost,
			   census->n_gaps);
}

static void print_clock(const struct session *session, const struct machine *machine)
{
	const struct dat_file *file = machine->file;
	const struct clock_scale *scale = &machine->clock.scale;
	g_autoptr(GString) line = g_string_new(file->clock);

	if (machine->in_ticks)
		g_string_append(line, ", in ticks of unknown rate (see --tsc-khz)");
	else if (scale->mult != 1)
		g_string_append_printf(line, ", %.3f MHz",
				       1e3 * scale->divisor *
					       (double)(UINT64_C(1) << scale->shift) / scale->mult);
	if (file->date_ns)
		g_string_append_printf(line, ", DATE %+" PRId64 " ns", file->date_ns);
	if (file->offset_ns)
		g_string_append_printf(line, ", OFFSET %+" PRId64, file->offset_ns);
	print_line(FIELD "%s", "clock", line->str);
	if (machine->sync == SYNC_REFERENCE)
		return;

	const struct clock_table *samples = clock_shift_table(&file->time_shift.shift, 0);

	if (samples)
		print_line(FIELD "%zu a vCPU%s", "samples", samples->n_samples,
			   samples->samples[0].ratio == 1 ? "" : ", of a scaled TSC");
	if (!machine->census.complete)
		return;

	struct verdict verdict = verdict_of(session, machine);
	char time[TIME_TEXT_SIZE];

	if (verdict.has_offset)
		print_line(FIELD "%s %s, host minus guest", "offset",
			   time_format(verdict.offset, machine->in_ticks, time),
			   machine->in_ticks ? "ticks" : "s");
	print_line(FIELD "%s", "sync", verdict.sentence);
	verdict_clear(&verdict);
}

static void print_vcpus(const struct machine *guest)
{
	for (int vcpu = 0; vcpu < machine_n_vcpus(guest); vcpu++) {
		const int32_t tid = machine_vcpu_thread(guest, vcpu);

		if (!tid) {
			print_line(INDENT "vCPU %-5dhost thread unknown", vcpu);
			continue;
		}
		if (!guest->census.complete) {
			print_line(INDENT "vCPU %-5dhost thread %d", vcpu, tid);
			continue;
		}

		g_autofree char *cpus = dat_tasks_cpu_list(guest->host->tasks, tid);

		print_line(INDENT "vCPU %-5dhost thread %d (%s), %s%s", vcpu, tid,
			   dat_tasks_name(guest->host->tasks, tid),
			   *cpus ? "on host CPUs " : "which logged no event", cpus);
	}
}

static void print_guest_option(const struct dat_guest *guest)
{
	struct table *table = table_new(">vCPU|>host thread");

	print_line(FIELD "name \"%s\", trace id 0x%016" PRIx64 ", %u vCPUs", "GUEST", guest->name,
		   guest->trace_id, guest->n_vcpus);
	for (uint32_t vcpu = 0; vcpu < guest->n_vcpus; vcpu++) {
		table_cell(table, "%u", vcpu);
		if (guest->host_tids[vcpu])
			table_cell(table, "%d", guest->host_tids[vcpu]);
		else
			table_cell(table, "unknown");
	}
	table_print(table, INDENT INDENT);
}

static void print_time_shift_option(const struct dat_time_shift *option)
{
	struct table *table = table_new(">CPU|>guest time|>offset|>ratio|>fraction bits");

	print_line(INDENT "TIME_SHIFT  host 0x%016" PRIx64 ", layout %s, %s; as stored:",
		   option->host_id, option->layout,
		   option->shift.interpolate ? "interpolated" : "steps");
	for (size_t cpu = 0; cpu < option->shift.n_tables; cpu++)
		for (size_t i = 0; i < option->shift.tables[cpu].n_samples; i++) {
			const struct clock_sample *sample = &option->shift.tables[cpu].samples[i];

			table_cell(table, "%zu", cpu);
			table_cell(table, "%" PRId64, sample->time);
			table_cell(table, "%" PRId64, sample->offset);
			table_cell(table, "%" PRIu64, sample->ratio);
			table_cell(table, "%" PRIu64, sample->fraction_bits);
		}
	table_print(table, INDENT INDENT);
}

static void print_options(const struct dat_file *file)
{
	if (file->recorder)
		print_line(FIELD "trace-cmd %s", "recorder", file->recorder);
	if (file->tsc_mult)
		print_line(FIELD "multiplier %u, shift %u", "TSC2NSEC", file->tsc_mult,
			   file->tsc_shift);
	array_for_each(const struct dat_guest, guest, file->guests)
		print_guest_option(guest);
	if (file->time_shift.layout)
		print_time_shift_option(&file->time_shift);
}

static void print_heading(const struct session *session, const struct machine *machine)
{
	g_autoptr(GString) line = g_string_new(NULL);
	const char *lead = machine->role == MACHINE_GUEST ? ", and host of " : "host of ";

	if (machine->role == MACHINE_GUEST)
		g_string_append_printf(line, "guest of %s",
				       machine->host ? machine->host->name
						     : "a host that is not loaded");
	ptr_array_for_each(const struct machine, guest, session->machines)
		if (guest->host == machine) {
			g_string_append_printf(line, "%s%s", lead, guest->name);
			lead = ", ";
		}
	if (!info_role_is_known(machine))
		g_string_append(line, "its headers name no peer");
	if (!line->len)
		g_string_append(line, machine->role == MACHINE_HOST ? "a host, with no guest loaded"
								    : "alone, not a VM session");
	print_line("%s: %s", machine->name, line->str);
}

void info_print_text(const struct session *session, const struct machine *only, bool verbose)
{
	ptr_array_for_each(const struct machine, machine, session->machines) {
		if (only && machine != only)
			continue;
		if (!only && machine != session->machines->pdata[0])
			putchar('\n');
		print_heading(session, machine);
		print_file(machine->file);
		print_census(machine);
		print_clock(session, machine);
		print_vcpus(machine);
		if (verbose)
			print_options(machine->file);
	}
}
