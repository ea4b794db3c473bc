// SPDX-License-Identifier: LGPL-2.1-or-later
/* The vmshark command: picks the subcommand, opens its sessions, and sets the exit status. */
#include <stdio.h>
#include <sys/resource.h>

#include "base/array.h"
#include "base/text.h"
#include "cli/cli.h"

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

static int arguments_parse(const struct command **command, int argc, char **argv,
			   struct invocation *call, gboolean *version, struct error *err)
{
	const GOptionEntry common[] = {
		{"json", 0, 0, G_OPTION_ARG_NONE, &call->json, "Print JSON", NULL},
		{"version", 0, 0, G_OPTION_ARG_NONE, version, "Print the version", NULL},
		G_OPTION_ENTRY_NULL,
	};
	g_autofree GOptionEntry *request_entries = request_option_entries(&call->request);
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autoptr(GError) failure = NULL;
	const struct command *named = command_find(argv[1]);
	g_autofree char *program = g_strjoin(" ", "vmshark", named ? named->name : NULL, NULL);
	g_autofree char *summary = named ? g_strdup(named->summary) : command_list();

	*command = named ? named : &window_command;
	argc -= named != NULL;
	argv += named != NULL;
	g_set_prgname(program);
	g_option_context_set_summary(context, summary);
	if (!(*command)->takes_no_paths) {
		g_option_context_set_description(context,
						 "A PATH is a trace file or a folder of them.");
		g_option_context_add_main_entries(context, request_entries, NULL);
	}
	g_option_context_add_main_entries(context, common, NULL);
	if ((*command)->options)
		g_option_context_add_main_entries(context, (*command)->options, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &failure))
		return error_set(err, -EINVAL, "%s; see %s --help", failure->message, program);
	if (argc > 1)
		return error_set(err, -EINVAL, "unexpected \"%s\"; see %s --help", argv[1],
				 program);
	if (!call->request.paths && !*version && !(*command)->takes_no_paths)
		return error_set(err, -EINVAL, "name a trace file or a folder; see %s --help",
				 program);
	return 0;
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

/* Each trace of a folder holds a descriptor, and the usual soft limit is 1,024. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

int main(int argc, char **argv)
{
	const struct command *command;
	struct invocation call = {0};
	gboolean version = FALSE;
	struct error err;
	int status = arguments_parse(&command, argc, argv, &call, &version, &err);

	raise_descriptor_limit();
	if (!status && version)
		puts("vmshark " VMSHARK_VERSION);
	else if (!status)
		status = command_run(command, &call, &err);
	if (!status && (fflush(stdout) || ferror(stdout)))
		status = error_set(&err, -EIO, "cannot write the output: %s", g_strerror(errno));

	const enum exit_status result = conclude(&call.opened, status, &err);

	opened_clear(&call.opened);
	request_clear(&call.request);
	return result;
}
