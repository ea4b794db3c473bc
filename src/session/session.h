// SPDX-License-Identifier: LGPL-2.1-or-later
/* Machines that are shown together, on one timeline. */
#pragma once

#include "session/machine.h"
#include "session/options.h"

struct session {
	GPtrArray *machines; /* owned */
	struct session_options options;
	struct machine *reference; /* the one whose clock is the timeline; set by session_link() */
};

struct session *session_new(const struct session_options *options);
void session_free(struct session *session);

/* The same files and settings in a session that shares nothing with this one; NULL on failure. */
struct session *session_reopen(const struct session *session, struct error *err);

/*
 * Works out, from the files' options, who is whose host, and each machine's role, name and clock.
 * Call it after any change to the machines or the options.
 */
void session_link(struct session *session);

struct machine *session_find(const struct session *session, const char *name);

/* Drops every machine but `guest` and its hosts. Names stay as they are. */
void session_keep_guest(struct session *session, const struct machine *guest);

/* Whether a file is damaged, or a guest that should be aligned is not. */
bool session_is_flawed(const struct session *session);

/* Why a machine is not on the timeline; NULL if it is. */
char *session_sync_problem(const struct session *session, const struct machine *machine);

/* Adds a sentence for each thing that the user should know before trusting the result. */
void session_add_warnings(const struct session *session, GPtrArray *warnings);
