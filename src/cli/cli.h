// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the subcommands share. */
#pragma once

#include "session/open.h"
#include "session/prepare.h"

enum exit_status {
	EXIT_DONE = 0,
	EXIT_FAILED = 1,
	EXIT_USAGE = 2,
	EXIT_FLAWED = 3,
};

struct invocation {
	struct request request;
	gboolean json;
	struct opened opened;
	struct session *session; /* the only one; NULL if the command takes several */
	struct machine *guest;	 /* the one that --guest names, or NULL */
};

struct command {
	const char *name, *summary;
	const GOptionEntry *options;  /* beyond the common ones; may be NULL */
	const gboolean *headers_only; /* the flag, if any, that asks for no events to be read */
	bool takes_several_sessions;
	bool takes_any_vm;   /* --guest may also name one that was not traced, so `run` checks it */
	bool takes_no_paths; /* nor the options that go with them */
	int (*run)(struct invocation *call, struct error *err);
};

extern const struct command window_command, info_command, events_command, vcpus_command,
	exits_command, stalls_command, clock_command, attach_command, export_command,
	calibrate_command, probe_command;

/* session_read(), showing progress. */
void cli_read(struct session *session, unsigned wants);
extern const struct progress cli_progress;

/* The path of a file that is installed with this program, relative to the folder of libraries. */
int companion_find(const char *name, char **path, struct error *err);

/* Shows on a terminal, once a job has taken half a second, how far it is. */
void progress_show(const char *action, const char *subject, double fraction);
void progress_clear(void);
