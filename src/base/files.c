// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/files.h"

#include <fcntl.h>
#include <glib.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_starts_with(const char *path, const void *prefix, size_t size)
{
	/* Merely opening a device or a FIFO can block, or act. */
	const int fd =
		g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return false;

	g_autofree char *start = g_malloc(size);
	const bool matches = read(fd, start, size) == (ssize_t)size && !memcmp(start, prefix, size);

	close(fd);
	return matches;
}

int file_read_small(const char *path, size_t limit, char **content, size_t *size, struct error *err)
{
	struct stat status;

	if (stat(path, &status))
		return error_set(err, -EIO, "%s", g_strerror(errno));
	if (!S_ISREG(status.st_mode))
		return error_set(err, -EBADMSG, "not a regular file");
	if ((uint64_t)status.st_size > limit)
		return error_set(err, -EFBIG, "the file is larger than %zu bytes", limit);

	FILE *file = fopen(path, "re");

	if (!file)
		return error_set(err, -EIO, "%s", g_strerror(errno));
	*content = g_malloc(status.st_size + 1);
	*size = fread(*content, 1, status.st_size, file);
	(*content)[*size] = '\0';

	const int result = ferror(file) ? error_set(err, -EIO, "%s", g_strerror(errno)) : 0;

	fclose(file);
	if (result)
		g_clear_pointer(content, g_free);
	return result;
}

char *descriptor_path(int fd)
{
	return g_strdup_printf("/proc/self/fd/%d", fd);
}

int memory_file_create(const void *bytes, size_t size, unsigned flags, struct error *err)
{
	const int fd = memfd_create("vmshark", flags);

	if (fd >= 0 && write(fd, bytes, size) == (ssize_t)size)
		return fd;
	error_describe(err, "cannot make a file in memory: %s", g_strerror(errno));
	if (fd >= 0)
		close(fd);
	return -EIO;
}
