// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/files.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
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
