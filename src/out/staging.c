// SPDX-License-Identifier: LGPL-2.1-or-later
#include "out/staging.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"

struct staged {
	char *temporary, *final;
	const char *present; /* the one of them to remove; NULL once the file is to stay */
};

struct staging {
	GArray *files;
};

struct staging *staging_new(void)
{
	struct staging *staging = g_new(struct staging, 1);

	staging->files = g_array_new(FALSE, FALSE, sizeof(struct staged));
	return staging;
}

void staging_free(struct staging *staging)
{
	array_for_each(struct staged, file, staging->files) {
		if (file->present)
			unlink(file->present);
		g_free(file->temporary);
		g_free(file->final);
	}
	g_array_unref(staging->files);
	g_free(staging);
}

int staging_check(const char *path, struct error *err)
{
	struct stat status;

	return lstat(path, &status)
		       ? 0
		       : error_set(err, -EEXIST, "%s exists already; nothing was written", path);
}

int staging_add(struct staging *staging, const char *path, mode_t mode, struct error *err)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *temporary = g_build_filename(folder, ".vmshark-XXXXXX", NULL);
	const int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, (int)mode);

	if (fd < 0)
		return error_set(err, -EIO, "%s: cannot create it: %s", path, g_strerror(errno));

	struct staged file = {.temporary = g_steal_pointer(&temporary), .final = g_strdup(path)};

	file.present = file.temporary;
	g_array_append_val(staging->files, file);
	return fd;
}

static int rename_without_replacing(const char *from, const char *to)
{
	if (!renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE))
		return 0;
	/* NFS, for one, lacks the flag. A link never replaces either. */
	if ((errno != EINVAL && errno != ENOSYS) || link(from, to))
		return -1;
	unlink(from);
	return 0;
}

int staging_commit(struct staging *staging, struct error *err)
{
	array_for_each(struct staged, file, staging->files) {
		if (rename_without_replacing(file->temporary, file->final))
			return error_set(err, -EIO, "%s: %s", file->final, g_strerror(errno));
		file->present = file->final;
	}
	array_for_each(struct staged, file, staging->files)
		file->present = NULL;
	return 0;
}
