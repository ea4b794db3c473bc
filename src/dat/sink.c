// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/sink.h"

#include <unistd.h>

/* Pieces end at multiples of this, as a file system can share only whole blocks between files. */
#define PIECE_SIZE (4 << 20)

int dat_sink_write(const struct dat_sink *sink, uint64_t offset, const void *bytes, size_t size,
		   struct error *err)
{
	for (size_t done = 0; done < size;) {
		const ssize_t put = TEMP_FAILURE_RETRY(pwrite(sink->fd, (const char *)bytes + done,
							      size - done, (off_t)(offset + done)));

		if (put <= 0)
			return error_set(err, -EIO, "cannot write: %s",
					 g_strerror(put ? errno : ENOSPC));
		done += put;
	}
	return 0;
}

static int copy_through_memory(const struct dat_sink *sink, uint64_t offset,
			       const struct dat_file *file, uint64_t from, size_t size,
			       struct error *err)
{
	g_autofree void *bytes = g_malloc(size);
	const int status = dat_file_read(file, from, bytes, size, err);

	return status ? status : dat_sink_write(sink, offset, bytes, size, err);
}

int dat_sink_copy(const struct dat_sink *sink, uint64_t offset, const struct dat_file *file,
		  uint64_t from, uint64_t until, struct error *err)
{
	while (from < until) {
		const size_t size = MIN(until - from, PIECE_SIZE - from % PIECE_SIZE);
		off64_t source = (off64_t)from, target = (off64_t)offset;
		const ssize_t copied =
			copy_file_range(file->fd, &source, sink->fd, &target, size, 0);

		/* The kernel may refuse, as between file systems. A real fault shows again here. */
		if (copied <= 0 && copy_through_memory(sink, offset, file, from, size, err))
			return -EIO;
		from += copied > 0 ? (size_t)copied : size;
		offset += copied > 0 ? (size_t)copied : size;
		if (sink->report && !sink->report(sink->context, (double)from / (double)file->size))
			return error_set(err, -ECANCELED, "cancelled");
	}
	if (!dat_file_check_unwritten(file, err))
		return 0;
	error_prefix(err, file->path);
	return -ESTALE;
}
