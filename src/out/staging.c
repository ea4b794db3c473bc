// SPDX-License-Identifier: LGPL-2.1-or-later
#include "out/staging.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/files.h"

struct staged {
	char *temporary, *final;
	const char *present; /* the one of them to remove, if any */
	int fd;
	bool nameless; /* it lives only as long as `fd` is open, so even a kill leaves nothing */
};

struct staging {
	GArray *files;
	enum staging_policy policy;
};

struct staging *staging_new(enum staging_policy policy)
{
	struct staging *staging = g_new(struct staging, 1);

	*staging = (struct staging){g_array_new(FALSE, FALSE, sizeof(struct staged)), policy};
	return staging;
}

void staging_free(struct staging *staging)
{
	array_for_each(struct staged, file, staging->files) {
		if (file->present)
			unlink(file->present);
		if (file->fd >= 0)
			close(file->fd);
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

mode_t staging_mode_like(const struct dat_file *file)
{
	struct stat status;

	return S_IRUSR | S_IWUSR | (fstat(file->fd, &status) ? 0 : status.st_mode & DEFFILEMODE);
}

static bool report_writing(void *context, double fraction)
{
	const struct machine_progress *writing = context;

	return writing->progress->report(writing->progress->context, writing->machine, fraction);
}

int staging_add(struct staging *staging, const char *path, mode_t mode,
		struct machine_progress *writing, struct dat_sink *sink, struct error *err)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *unique = g_uuid_string_random();
	g_autofree char *temporary = g_strdup_printf("%s/.vmshark-%s", folder, unique);
	/* A nameless file gets its name through /proc. NFS, for one, has no such files. */
	int fd = access("/proc/self/fd", F_OK)
			 ? -1
			 : open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	const bool nameless = fd >= 0;

	if (!nameless)
		fd = open(temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
	if (fd < 0)
		return error_set(err, -EIO, "%s: cannot create it: %s", path, g_strerror(errno));

	struct staged file = {g_steal_pointer(&temporary), g_strdup(path), NULL, fd, nameless};

	file.present = nameless ? NULL : file.temporary;
	g_array_append_val(staging->files, file);
	*sink = (struct dat_sink){fd, writing->progress ? report_writing : NULL, writing};
	return 0;
}

int staging_close(struct staging *staging, int status, struct error *err)
{
	struct staged *file =
		&g_array_index(staging->files, struct staged, staging->files->len - 1);

	/* A network file system may report a full disk only now. */
	if (!file->nameless && close(g_steal_fd(&file->fd)) && !status)
		status = error_set(err, -EIO, "cannot write: %s", g_strerror(errno));
	if (status)
		error_prefix(err, file->final);
	return status;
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

static int staged_publish(struct staged *file, enum staging_policy policy)
{
	if (file->nameless) {
		g_autofree char *source = descriptor_path(file->fd);

		if (linkat(AT_FDCWD, source, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW))
			return errno;
		file->present = file->temporary;
	}
	if ((policy == STAGING_REPLACE ? rename : rename_without_replacing)(file->temporary,
									    file->final))
		return errno;
	file->present = file->final;
	return 0;
}

int staging_commit(struct staging *staging, struct error *err)
{
	array_for_each(struct staged, file, staging->files) {
		const int cause = staged_publish(file, staging->policy);

		if (cause)
			return error_set(err, -EIO, "%s: %s", file->final, g_strerror(cause));
	}
	array_for_each(struct staged, file, staging->files)
		file->present = NULL;
	return 0;
}
