// SPDX-License-Identifier: LGPL-2.1-or-later
/* vmshark calibrate: what each kind of instrumentation costs on this machine. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "calibrate/measure.h"
#include "cli/cli.h"
#include "cli/table.h"
#include "overhead/median.h"

#define DEFAULT_ROUNDS 31

static char *output;
static int n_rounds = DEFAULT_ROUNDS;

static void show_progress(double fraction)
{
	if (fraction < 1)
		progress_show("timing", "getppid()", fraction);
	else
		progress_clear();
}

static void cost_cells(struct table *table, const struct cost *cost)
{
	const bool measured = cost->status == COST_MEASURED;

	table_cell(table, "%s",
		   measured ? decimal_figure(cost->ns, 1, false).text
			    : cost_status_name(cost->status));
	table_take(table, measured
				  ? g_strconcat(decimal_figure(cost->low_ns, 1, false).text, " to ",
						decimal_figure(cost->high_ns, 1, false).text, NULL)
				  : NULL);
	table_take(table, cost->n_expected ? g_strdup_printf("%" PRIu64 " of %" PRIu64,
							     cost->n_written, cost->n_expected)
					   : NULL);
}

static void print_table(const struct calibration *calibration)
{
	struct table *table = table_new("kind|>ns per event|>95% interval|>events written");

	print_line("Linux %s on %s, CPU %d, trace clock %s", calibration->kernel,
		   calibration->architecture, calibration->cpu, calibration->clock);
	print_line("Medians of %d rounds; untraced, getppid() takes %s ns", calibration->n_rounds,
		   decimal_figure(calibration->call_ns, 1, false).text);
	for (enum probe_kind kind = 0; kind < N_MEASURED_KINDS; kind++) {
		table_cell(table, "%s", probe_kind_name(kind));
		cost_cells(table, &calibration->costs[kind]);
	}
	table_print_titled(table, NULL);
}

/* Not by renaming, which would replace a device or a link that root names. */
static int file_write(const char *path, const char *content, struct error *err)
{
	FILE *file = fopen(path, "we");
	const bool written = file && fputs(content, file) >= 0;

	if (!file || fclose(file) || !written)
		return error_set(err, -EIO, "cannot write %s: %s", path, g_strerror(errno));
	return 0;
}

static int calibrate_run(struct invocation *call, struct error *err)
{
	struct calibration calibration;
	bool any_measured = false;

	if (n_rounds < MEDIAN_MIN_SAMPLES || n_rounds > MEDIAN_MAX_SAMPLES)
		return error_set(err, -EINVAL, "--rounds takes %d to %d", MEDIAN_MIN_SAMPLES,
				 MEDIAN_MAX_SAMPLES);

	const int status = calibration_measure(n_rounds, show_progress, &calibration, err);

	if (status)
		return status;

	g_autofree char *content = calibration_format(&calibration);

	if (call->json)
		fputs(content, stdout);
	else
		print_table(&calibration);
	fflush(stdout);
	for (enum probe_kind kind = 0; kind < N_MEASURED_KINDS; kind++) {
		const struct cost *cost = &calibration.costs[kind];

		if (cost->status != COST_MEASURED)
			text_complain("%s was not measured: %s", probe_kind_name(kind),
				      cost->reason);
		any_measured |= cost->status == COST_MEASURED;
		call->opened.flawed |= cost->status == COST_FAILED;
	}
	if (!any_measured)
		return error_set(err, -EIO, "nothing could be measured");
	return output ? file_write(output, content, err) : 0;
}

static const GOptionEntry options[] = {
	{"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, "Also write a file for --overhead",
	 "FILE"},
	{"rounds", 0, 0, G_OPTION_ARG_INT, &n_rounds,
	 "Time each kind this often (" G_STRINGIFY(DEFAULT_ROUNDS) ")", "N"},
	G_OPTION_ENTRY_NULL,
};

const struct command calibrate_command = {
	.name = "calibrate",
	.summary = "Measure what tracing costs on this machine.",
	.options = options,
	.takes_no_paths = true,
	.run = calibrate_run,
};
