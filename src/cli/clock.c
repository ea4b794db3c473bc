// SPDX-License-Identifier: LGPL-2.1-or-later
/* vmshark clock: is the alignment right? */
#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/files.h"
#include "base/units.h"
#include "cli/cli.h"
#include "cli/table.h"
#include "out/json.h"
#include "session/list.h"
#include "session/verdict.h"

#define INDENT "  "
#define FIELD INDENT "%-8s"

static char *plot;

static void put_checks(json_object *object, const struct machine *guest, struct check recorded,
		       struct check applied)
{
	json_put_int(object, "events_checked", (int64_t)applied.checked);
	json_put_known(object, "outside_recorded", machine_has_samples(guest),
		       (int64_t)recorded.outside);
	json_put_known(object, "outside", machine_has_samples(guest) || guest->clock.n_corrections,
		       (int64_t)applied.outside);
}

static void append_guest(json_object *rows, const struct machine *guest,
			 const struct verdict *verdict)
{
	json_object *row = json_append_object(rows);

	json_put(row, "guest", json_text(guest->name));
	json_put(row, "source", json_text(clock_source_name(verdict->source)));
	json_put(row, "verdict", json_text(verdict->sentence));
	json_put(row, "in_doubt", json_object_new_boolean(verdict->in_doubt));
	put_checks(row, guest, verdict->recorded, verdict->applied);
	json_put_known(row, "offset_ns", verdict->has_offset, verdict->offset);
	json_put(row, "drift_ppm",
		 verdict->has_drift ? json_object_new_double_s(
					      verdict->drift_ppm,
					      decimal_figure(verdict->drift_ppm, 3, false).text)
				    : NULL);
	json_put(row, "scale", json_object_new_double(verdict->scale));
	json_put_known(row, "uncertainty_ns", verdict->has_uncertainty, verdict->uncertainty);
	json_put_known(row, "skew_ns", verdict->has_skew, verdict->skew);
	json_put_known(row, "vsock_offset_ns", verdict->has_vsock, verdict->vsock_offset);
	json_put_known(row, "vsock_low_ns", verdict->has_vsock, verdict->vsock_low);
	json_put_known(row, "vsock_high_ns", verdict->has_vsock, verdict->vsock_high);

	json_object *vcpus = json_put_array(row, "vcpus");

	for (int i = 0; i < guest->alignment.n_vcpus; i++) {
		const struct vcpu_alignment *vcpu = &guest->alignment.vcpus[i];
		json_object *object = json_append_object(vcpus);

		json_put_int(object, "vcpu", i);
		json_put_known(object, "host_tid", vcpu->tid, vcpu->tid);
		put_checks(object, guest, vcpu->recorded, vcpu->applied);
	}
}

static void print_checks(const struct machine *guest)
{
	struct table *table =
		table_new(">vCPU|>host thread|>checked|>outside as recorded|>outside now");

	for (int i = 0; i < guest->alignment.n_vcpus; i++) {
		const struct vcpu_alignment *vcpu = &guest->alignment.vcpus[i];

		table_cell(table, "%d", i);
		table_take(table,
			   vcpu->tid ? g_strdup_printf("%d", vcpu->tid) : g_strdup("unknown"));
		table_cell(table, "%" PRIu64, vcpu->applied.checked);
		table_take(table, vcpu->recorded.checked
					  ? g_strdup_printf("%" PRIu64, vcpu->recorded.outside)
					  : NULL);
		table_take(table, vcpu->applied.checked
					  ? g_strdup_printf("%" PRIu64, vcpu->applied.outside)
					  : NULL);
	}
	table_print(table, INDENT);
}

static void print_guest(const struct machine *guest, const struct verdict *verdict)
{
	const bool ticks = guest->in_ticks;
	const char *unit = ticks ? "ticks" : "s";
	char time[TIME_TEXT_SIZE];

	print_line("%s: %s", guest->name, verdict->sentence);
	if (verdict->scale != 1)
		print_line(FIELD "%s guest units for each of the host's, divided out below",
			   "scale", decimal_figure(verdict->scale, 7, false).text);
	if (verdict->has_offset)
		print_line(FIELD "%s %s, host minus guest", "offset",
			   time_format(verdict->offset, ticks, time), unit);
	if (verdict->has_drift)
		print_line(FIELD "%s ppm", "drift",
			   decimal_figure(verdict->drift_ppm, 2, true).text);
	if (verdict->has_skew)
		print_line(FIELD "%s between vCPUs", "skew",
			   duration_figure(verdict->skew, ticks).text);
	if (verdict->has_vsock)
		print_line(
			FIELD "%s %s, at most %s less or %s more", "vsock",
			time_format(verdict->vsock_offset, ticks, time), unit,
			duration_figure(verdict->vsock_offset - verdict->vsock_low, ticks).text,
			duration_figure(verdict->vsock_high - verdict->vsock_offset, ticks).text);
	if (verdict->applied.checked)
		print_checks(guest);
}

/* Drawing needs Qt, which this program does without so that it runs on any server. */
static int plot_draw(const struct request *request, struct error *err)
{
	g_autofree char *program = NULL;
	g_autoptr(GError) failure = NULL;
	int outcome;

	if (dat_file_sniff(plot))
		return error_set(err, -EEXIST, "%s is a trace, and is not replaced", plot);
	if (companion_find("vmshark-plot", &program, err))
		return -ENOENT;

	const int list = list_create(request, err);

	if (list < 0)
		return list;

	g_autofree char *list_path = descriptor_path(list);
	char *arguments[] = {program, list_path, plot, NULL};
	g_autofree char *complaint = NULL;
	const bool ran = g_spawn_sync(NULL, arguments, NULL, G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL,
				      NULL, NULL, &complaint, &outcome, &failure);

	close(list);
	if (!ran)
		return error_set(err, -EIO, "%s", failure->message);
	return outcome ? error_set(err, -EIO, "cannot draw %s: %s", plot, g_strchomp(complaint))
		       : 0;
}

static int clock_run(struct invocation *call, struct error *err)
{
	json_object *root = json_object_new_object(), *rows = json_put_array(root, "guests");
	bool first = true;

	cli_read(call->session, WANT_ALIGNMENT | WANT_MEASUREMENT);
	json_put(root, "unit", json_unit(call->session->reference->in_ticks));
	ptr_array_for_each(const struct machine, guest, call->session->machines) {
		if (guest->role != MACHINE_GUEST || (call->guest && guest != call->guest))
			continue;

		struct verdict verdict = verdict_of(call->session, guest);

		append_guest(rows, guest, &verdict);
		if (!call->json && !first)
			putchar('\n');
		if (!call->json)
			print_guest(guest, &verdict);
		verdict_clear(&verdict);
		first = false;
	}
	if (call->json)
		json_print(json_object_get(root), true);
	else if (first)
		puts("No guest is loaded.");
	else if (call->session->reference->in_ticks)
		puts("\nAll times are in ticks (t), see --tsc-khz.");
	json_object_put(root);
	return plot ? plot_draw(&call->request, err) : 0;
}

static const GOptionEntry options[] = {
	{"plot", 0, 0, G_OPTION_ARG_FILENAME, &plot, "Also draw the drift, as .svg, .png or .csv",
	 "FILE"},
	G_OPTION_ENTRY_NULL,
};

const struct command clock_command = {
	.name = "clock",
	.summary = "Check each guest's clock against the events.",
	.options = options,
	.run = clock_run,
};
