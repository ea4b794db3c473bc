// SPDX-License-Identifier: LGPL-2.1-or-later
#include "util.h"

#include <errno.h>
#include <stdlib.h>

#include "config.h"

void die(int status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_printerr("vmshark-gen: %s\n", g_strdup_vprintf(format, args));
	va_end(args);
	_Exit(status);
}

FILE *output_open(const char *name)
{
	g_autofree char *path = g_build_filename(config.folder, name, NULL);
	FILE *file = fopen(path, "w");

	if (!file)
		die(EXIT_IO, "cannot create %s: %s", path, g_strerror(errno));
	return file;
}

void output_close(FILE *file, const char *name)
{
	bool failed = ferror(file);

	if (fclose(file) || failed)
		die(EXIT_IO, "cannot write %s/%s: %s", config.folder, name, g_strerror(errno));
}
