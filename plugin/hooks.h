// SPDX-License-Identifier: LGPL-2.1-or-later
/* How the plugin reaches the window. All are NULL where there is none. */
#pragma once

#include "kshark.h"
#include "session/open.h"

struct window_hooks {
	/* From any thread: a stream was loaded. */
	void (*changed)(void);
	/* From the loading thread: how much of a machine has been read. NULL ends a stream's load.
	 */
	void (*progress)(const char *machine, double fraction);
	/* From the loading thread: a reload gave a stream another number of rows. */
	void (*rows_differ)(void);
	/* From the loading thread: the last stream was loaded. */
	void (*all_loaded)(void);
	/* From the loading thread: the launcher was given --overhead. */
	void (*overhead_given)(const char *path);
	/* From the loading thread: a file could not be opened. */
	void (*refused)(const char *cause);
	/* From the loading thread: the index of the session that the user wants, or -1. */
	int (*choose_session)(const struct opened *opened);
	/* On the window's thread, for each plot of our streams. */
	kshark_plugin_draw_handler_func draw;
};

extern struct window_hooks window_hooks;

/* False in a second copy of the plugin, which a saved session can bring. That one does nothing. */
bool plugin_is_in_charge(void);

/* Makes files that are appended later, which get no user's plugin, come to us too. */
void plugin_watch_appends(void);
