// SPDX-License-Identifier: LGPL-2.1-or-later
#include "calibrate/settings.h"

#include <stdlib.h>
#include <string.h>

struct change {
	char *file, *before, *after;
};

char *setting_read(struct tracefs_instance *instance, const char *file)
{
	/* libtracefs gives NULL also for an empty file. */
	errno = 0;

	char *content = !strcmp(file, "trace_clock")
				? tracefs_get_clock(instance)
				: tracefs_instance_file_read(instance, file, NULL);

	if (!content)
		return errno ? NULL : g_strdup("");

	/* An empty list of functions reads as a comment. */
	char *value = g_strchomp(g_strdup(g_str_has_prefix(content, "####") ? "" : content));

	free(content);
	return value;
}

static int file_fail(struct tracefs_instance *instance, const char *action, const char *file,
		     struct error *err)
{
	const int cause = errno ? errno : EIO;
	char *path = tracefs_instance_get_file(instance, file);

	error_describe(err, "cannot %s %s: %s", action, path, g_strerror(cause));
	tracefs_put_tracing_file(path);
	return -cause;
}

static int setting_write(struct tracefs_instance *instance, const char *file, const char *value,
			 struct error *err)
{
	/* Without a newline the kernel takes in a filter only at close(), which reports no error.
	 */
	g_autofree char *line = g_strconcat(value, "\n", NULL);

	return tracefs_instance_file_write(instance, file, line) < 0
		       ? file_fail(instance, "write", file, err)
		       : 0;
}

int settings_change(struct settings *settings, const char *file, const char *value,
		    struct error *err)
{
	g_autofree char *before = setting_read(settings->instance, file);

	if (!before)
		return file_fail(settings->instance, "read", file, err);
	if (!strcmp(before, value))
		return 0;

	const int status = setting_write(settings->instance, file, value, err);

	if (status)
		return status;

	struct change *change = g_new(struct change, 1);

	*change = (struct change){g_strdup(file), g_steal_pointer(&before),
				  setting_read(settings->instance, file)};
	settings->changes = g_slist_prepend(settings->changes, change);
	return 0;
}

int settings_restore(struct settings *settings, struct error *err)
{
	int status = 0;

	while (settings->changes) {
		g_autofree struct change *change = settings->changes->data;
		g_autofree char *file = change->file, *before = change->before;
		g_autofree char *after = change->after;
		g_autofree char *now = setting_read(settings->instance, file);

		if ((!now || !after || !strcmp(now, after)) &&
		    setting_write(settings->instance, file, before, err))
			status = -EIO;
		settings->changes = g_slist_delete_link(settings->changes, settings->changes);
	}
	return status;
}
