// SPDX-License-Identifier: LGPL-2.1-or-later
/* Sessions for unit tests: from a folder, or from vmshark-gen with its truth files. */
#pragma once

#include <glib/gstdio.h>

#include "session/open.h"
#include "support/unit.h"

/* Clear `opened` when done with the session. */
static inline struct session *folder_open(const char *folder, struct opened *opened)
{
	char *paths[] = {(char *)folder, NULL};
	struct error err;

	assert_int_equal(sessions_open(&(struct request){.paths = paths}, opened, &err), 0);
	return opened->sessions->pdata[0];
}

struct generated {
	char *folder;
	struct opened opened;
	struct session *session;
};

static inline struct generated generated_open(const char *options)
{
	struct generated generated = {.folder = g_dir_make_tmp("vmshark-test.XXXXXX", NULL)};
	g_autofree char *build = g_shell_quote(g_getenv("VMSHARK_BUILD"));
	g_autofree char *folder = g_shell_quote(generated.folder);
	g_autofree char *command =
		g_strdup_printf("%s/bin/vmshark-gen --truth-files %s %s", build, options, folder);
	int status;

	assert_true(g_spawn_command_line_sync(command, NULL, NULL, &status, NULL));
	assert_int_equal(status, 0);
	generated.session = folder_open(generated.folder, &generated.opened);
	return generated;
}

/* A truth file, read up to its first row. */
static inline FILE *generated_table(const struct generated *generated, const char *name)
{
	g_autofree char *path = g_build_filename(generated->folder, name, NULL);
	FILE *table = fopen(path, "r");

	assert_non_null(table);
	assert_int_equal(fscanf(table, "%*[^\n]"), 0);
	return table;
}

static inline void generated_close(struct generated *generated)
{
	g_autoptr(GDir) files = g_dir_open(generated->folder, 0, NULL);

	opened_clear(&generated->opened);
	for (const char *name; (name = g_dir_read_name(files));) {
		g_autofree char *path = g_build_filename(generated->folder, name, NULL);

		g_remove(path);
	}
	g_rmdir(generated->folder);
	g_free(generated->folder);
}
