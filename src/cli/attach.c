// SPDX-License-Identifier: LGPL-2.1-or-later
/* vmshark attach: writes copies that carry the alignment. */
#include "out/attach.h"

#include "base/array.h"
#include "cli/cli.h"
#include "cli/table.h"
#include "out/json.h"

static char *folder;

static bool show_attaching(G_GNUC_UNUSED void *context, const struct machine *machine,
			   double fraction)
{
	progress_show("attaching", machine->name, fraction);
	return true;
}

static enum clock_source source_of(const struct session *session, const struct attached_file *file)
{
	if (!file->aligned)
		return SOURCE_NONE;
	return session->options.clock == CLOCK_MODE_RECORDED ? SOURCE_RECORDED
							     : file->machine->alignment.source;
}

static void print_json(const struct session *session, const GArray *files)
{
	json_object *root = json_object_new_object();
	json_object *list = json_put_array(root, "files");

	array_for_each(const struct attached_file, file, files) {
		json_object *object = json_append_object(list);

		json_put(object, "name", json_text(file->machine->name));
		json_put(object, "role", json_text(machine_role_name(file->machine->role)));
		json_put(object, "input", json_text(file->machine->file->path));
		json_put(object, "file", json_text(file->path));
		json_put(object, "trace_id", json_trace_id(file->trace_id));
		json_put(object, "source", json_text(clock_source_name(source_of(session, file))));
	}
	json_print(root, true);
}

static void print_text(const struct session *session, const GArray *files)
{
	struct table *table = table_new("machine|clock|written to");

	array_for_each(const struct attached_file, file, files) {
		table_cell(table, "%s", file->machine->name);
		table_cell(table, "%s",
			   file->aligned ? clock_source_name(source_of(session, file))
			   : file->machine == session->reference ? "reference"
								 : "not aligned");
		table_cell(table, "%s", file->path);
	}
	table_print(table, "");
}

static int attach_run(struct invocation *call, struct error *err)
{
	static const struct progress progress = {show_attaching, NULL};
	g_autofree char *target = g_steal_pointer(&folder);
	struct attach_report report;

	if (!target || !*target)
		return error_set(err, -EINVAL, "name a folder for the copies with -o DIR");
	if (call->guest)
		session_keep_guest(call->session, call->guest);

	const int status = attach_write(call->session, target, &progress, &report, err);

	progress_clear();
	if (!status)
		(call->json ? print_json : print_text)(call->session, report.files);
	ptr_array_for_each(const char, warning, report.warnings)
		g_ptr_array_add(call->opened.warnings, g_strdup(warning));
	attach_report_clear(&report);
	return status;
}

static const GOptionEntry options[] = {
	{"output", 'o', 0, G_OPTION_ARG_FILENAME, &folder, "The folder for the copies", "DIR"},
	G_OPTION_ENTRY_NULL,
};

const struct command attach_command = {
	.name = "attach",
	.summary = "Write copies that carry the alignment, for trace-cmd and KernelShark.",
	.options = options,
	.run = attach_run,
};
