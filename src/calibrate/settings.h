// SPDX-License-Identifier: LGPL-2.1-or-later
/* Changes to the files of a tracefs buffer, which can be taken back. */
#pragma once

#include <glib.h>
#include <tracefs.h>

#include "base/error.h"

struct settings {
	struct tracefs_instance *instance; /* NULL: the top buffer */
	GSList *changes;		   /* the latest first */
};

/* The value as it would be written, so "" for an empty list. NULL if it cannot be read. */
char *setting_read(struct tracefs_instance *instance, const char *file);

int settings_change(struct settings *settings, const char *file, const char *value,
		    struct error *err);

/* Takes back all changes, but for those that somebody else has overwritten since. */
int settings_restore(struct settings *settings, struct error *err);
