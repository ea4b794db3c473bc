// SPDX-License-Identifier: LGPL-2.1-or-later
#include "support/fuzz.h"

#include <unistd.h>

#include "base/files.h"

const char *fuzz_file(const void *bytes, size_t size)
{
	static char *path;
	static int fd;
	struct error err;

	if (path)
		close(fd);
	g_free(path);
	fd = memory_file_create(bytes, size, 0, &err);
	g_assert_cmpint(fd, >=, 0);
	path = descriptor_path(fd);
	return path;
}
