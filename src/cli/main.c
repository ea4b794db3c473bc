// SPDX-License-Identifier: LGPL-2.1-or-later
/* The vmshark command: picks the subcommand, opens its sessions, and sets the exit status. */
#include <stdio.h>

#include "base/array.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/process.h"
#include "overhead/calibration.h"

static const struct command *const commands[] = {
	&info_command,	&events_command, &vcpus_command,  &exits_command,     &stalls_command,
	&clock_command, &attach_command, &export_command, &calibrate_command, &probe_command};

static char *command_list(void)
{
	GString *list = g_string_new(window_command.summary);

	g_string_append(list, "\n\nCommands, each with its own --help:");
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
		g_string_append_printf(list, "\n  vmshark %-11s%s", commands[i]->name,
				       commands[i]->summary);
	return g_string_free(list, FALSE);
}

static const struct command *command_find(const char *name)
{
	for (size_t i = 0; name && i < G_N_ELEMENTS(commands); i++)
		if (!strcmp(name, commands[i]->name))
			return commands[i];
	return NULL;
}

static bool takes_overhead(const struct command *command)
{
	return command == &vcpus_command || command == &exits_command || command == &window_command;
}

static void add_request_options(GOptionContext *context, const struct command *command,
				struct request *request)
{
	g_autofree GOptionEntry *entries = request_option_entries(request);

	for (GOptionEntry *entry = entries; entry->long_name; entry++)
		if (entry->arg_data == &request->overhead && !takes_overhead(command))
			entry->flags |= G_OPTION_FLAG_HIDDEN;
	g_option_context_set_description(context, "A PATH is a trace file or a folder of them.");
	g_option_context_add_main_entries(context, entries, NULL);
}

static int arguments_check(const struct command *command, const struct request *request,
			   const char *unexpected, struct error *err)
{
	const char *program = g_get_prgname();
	const bool lacks_path = !request->paths && !command->takes_no_paths;

	if (unexpected)
		return error_set(err, -EINVAL, "unexpected \"%s\"; see %s --help", unexpected,
				 program);
	if (lacks_path && command->name && g_file_test(command->name, G_FILE_TEST_EXISTS))
		return error_set(err, -EINVAL,
				 "name a trace file or a folder; to open the one called %s, run "
				 "vmshark ./%s",
				 command->name, command->name);
	if (lacks_path)
		return error_set(err, -EINVAL, "name a trace file or a folder; see %s --help",
				 program);
	if (request->overhead && !takes_overhead(command))
		return error_set(err, -EINVAL, "--overhead goes with vcpus, exits or the window");
	return 0;
}

/* Leaves `*command` NULL if the arguments only ask for a text, which it prints. */
static int arguments_parse(const struct command **command, int argc, char **argv,
			   struct invocation *call, struct error *err)
{
	gboolean version = FALSE, help = FALSE;
	const GOptionEntry common[] = {
		{"json", 0, 0, G_OPTION_ARG_NONE, &call->json, "Print JSON", NULL},
		{"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL},
		/* GLib's own would exit with 0 even if the text could not be written. */
		{"help", 'h', 0, G_OPTION_ARG_NONE, &help, "Print this help", NULL},
		G_OPTION_ENTRY_NULL,
	};
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autoptr(GError) failure = NULL;
	const struct command *named = command_find(argv[1]);
	const struct command *chosen = named ? named : &window_command;
	g_autofree char *program = g_strjoin(" ", "vmshark", named ? named->name : NULL, NULL);
	g_autofree char *summary = named ? g_strdup(named->summary) : command_list();

	argc -= named != NULL;
	argv += named != NULL;
	g_set_prgname(program);
	g_option_context_set_summary(context, summary);
	g_option_context_set_help_enabled(context, FALSE);
	if (!chosen->takes_no_paths)
		add_request_options(context, chosen, &call->request);
	g_option_context_add_main_entries(context, common, NULL);
	if (chosen->options)
		g_option_context_add_main_entries(context, chosen->options, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &failure))
		return error_set(err, -EINVAL, "%s; see %s --help", failure->message, program);
	if (help || version) {
		g_autofree char *text =
			help ? g_option_context_get_help(context, TRUE, NULL) : NULL;

		fputs(text ? text : "vmshark " VMSHARK_VERSION "\n", stdout);
		return 0;
	}
	*command = chosen;
	call->request.headers_only = chosen->headers_only && *chosen->headers_only;
	return arguments_check(chosen, &call->request, argc > 1 ? argv[1] : NULL, err);
}

static int sessions_prepare(const struct command *command, struct invocation *call,
			    struct error *err)
{
	const int status = sessions_open(&call->request, &call->opened, err);

	if (status)
		return status;
	if (call->opened.sessions->len > 1)
		return command->takes_several_sessions ? 0 : opened_ambiguous(&call->opened, err);
	call->session = call->opened.sessions->pdata[0];
	return command->takes_any_vm
		       ? 0
		       : session_requested_guest(call->session, &call->request, &call->guest, err);
}

static int command_run(const struct command *command, struct invocation *call, struct error *err)
{
	struct calibration calibration;

	/* A bad file is refused before a window opens or a trace is read. */
	if (call->request.overhead && calibration_read(call->request.overhead, &calibration, err))
		return -EBADMSG;

	const int status = command->takes_no_paths ? 0 : sessions_prepare(command, call, err);

	return status ? status : command->run(call, err);
}

/* Damage shows only as the events are read, so this comes last. */
static enum exit_status conclude(struct opened *opened, int status, const struct error *err)
{
	bool flawed = opened->flawed;

	if (opened->sessions) {
		ptr_array_for_each(const struct session, session, opened->sessions) {
			session_add_warnings(session, opened->warnings);
			flawed |= session_is_flawed(session);
		}
		ptr_array_for_each(const char, warning, opened->warnings)
			text_complain("%s", warning);
	}
	if (!status)
		return flawed ? EXIT_FLAWED : EXIT_DONE;
	text_complain("%s", err->text);
	return status == -EINVAL ? EXIT_USAGE : EXIT_FAILED;
}

int main(int argc, char **argv)
{
	const struct command *command = NULL;
	struct invocation call = {0};
	struct error err;

	process_prepare();

	int status = arguments_parse(&command, argc, argv, &call, &err);

	if (!status && command)
		status = command_run(command, &call, &err);
	if (!status)
		status = process_finish_output(&err);

	const enum exit_status result = conclude(&call.opened, status, &err);

	opened_clear(&call.opened);
	request_clear(&call.request);
	return result;
}
