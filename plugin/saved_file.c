// SPDX-License-Identifier: LGPL-2.1-or-later
#include "saved_file.h"

#include <sys/stat.h>

#include "base/array.h"
#include "fingerprint.h"

static bool lies_at(const struct saved_file *saved, const char *path)
{
	struct stat status;
	struct error err;

	if (stat(path, &status))
		return false;
	if (!saved->fingerprint)
		return status.st_mtime == saved->time;

	struct dat_file *file = dat_file_open(path, &err);
	g_autofree char *fingerprint = file ? fingerprint_of(file) : NULL;

	g_clear_pointer(&file, dat_file_close);
	return !g_strcmp0(fingerprint, saved->fingerprint);
}

static char *find_under(const struct saved_file *saved, const char *folder)
{
	for (const char *end = saved->path + strlen(saved->path); end-- > saved->path;) {
		g_autofree char *path = *end == '/' ? g_build_filename(folder, end, NULL) : NULL;

		if (path && lies_at(saved, path))
			return g_steal_pointer(&path);
	}
	return NULL;
}

char *saved_file_find(const struct saved_file *file, const GPtrArray *folders)
{
	if (lies_at(file, file->path))
		return g_strdup(file->path);
	ptr_array_for_each(const char, folder, folders) {
		g_autofree char *parent = g_path_get_dirname(folder);
		char *path = find_under(file, folder);

		if (!path)
			path = find_under(file, parent);
		if (path)
			return path;
	}
	return NULL;
}
