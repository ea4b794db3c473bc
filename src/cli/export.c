// SPDX-License-Identifier: LGPL-2.1-or-later
/* vmshark export: writes Trace Event JSON or CSV, for people who have no KernelShark. */
#include "out/export.h"

#include "cli/analysis.h"
#include "cli/table.h"

static char *output;
static int n_stalls = EXPORT_DEFAULT_STALLS;

static bool show_exporting(void *path, G_GNUC_UNUSED const struct machine *machine, double fraction)
{
	progress_show("writing", path, fraction);
	return true;
}

static void report(const struct export_job *job, const struct analysis *analysis, bool json)
{
	if (!json) {
		g_autofree char *summary = export_summary(job);

		print_line("%s", summary);
		return;
	}

	json_object *root = analysis_json(analysis);

	json_put(root, "file", json_text(job->path));
	json_put_int(root, "records", (int64_t)job->n_records);
	json_put_int(root, "bytes", (int64_t)job->size);
	json_print(root, true);
}

static int analyse_and_write(struct invocation *call, struct export_job *job, struct error *err)
{
	const struct progress progress = {show_exporting, (void *)job->path};
	struct analysis analysis;
	int status = analysis_open(call, WANT_REASONS | WANT_TIMELINES, &analysis, err);

	job->vcpus = analysis.vcpus;
	if (!status)
		status = export_write(job, &progress, err);
	progress_clear();
	if (!status)
		report(job, &analysis, call->json);
	if (!status && export_caveat(job))
		g_ptr_array_add(call->opened.warnings, g_strdup(export_caveat(job)));
	analysis_clear(&analysis);
	return status;
}

static int export_run(struct invocation *call, struct error *err)
{
	g_autofree char *path = g_steal_pointer(&output);
	struct export_job job = {.session = call->session,
				 .path = path,
				 .guest = call->request.guest,
				 .n_stalls = n_stalls};

	if (!path || !*path)
		return error_set(err, -EINVAL, "name a .json or .csv file to write with -o FILE");
	if (n_stalls < 1)
		return error_set(err, -EINVAL, "--top takes a number above 0");

	const int status = export_prepare(&job, &cli_progress, err);

	return status ? status : analyse_and_write(call, &job, err);
}

static const GOptionEntry options[] = {
	{"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
	 "The file to write: .json (Trace Event Format) or .csv", "FILE"},
	{"top", 'n', 0, G_OPTION_ARG_INT, &n_stalls,
	 "How many of the longest stalls to mark in JSON (" G_STRINGIFY(EXPORT_DEFAULT_STALLS) ")",
	 "N"},
	G_OPTION_ENTRY_NULL,
};

const struct command export_command = {
	.name = "export",
	.summary = "Write Trace Event JSON for Perfetto, or the vCPUs' intervals as CSV.",
	.options = options,
	.takes_any_vm = true,
	.run = export_run,
};
