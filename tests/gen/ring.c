// SPDX-License-Identifier: LGPL-2.1-or-later
#include "ring.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "bytes.h"
#include "config.h"

#define CHUNK_PAGES 10 /* as trace-cmd compresses them */
#define COMMIT_OFFSET 8
#define MISSED_EVENTS (1U << 31)
#define MISSED_STORED (1U << 30)

#define WORD 4
#define TYPE_BITS 5
#define DELTA_BITS 27
#define TYPE_TIME_EXTEND 30
#define TIME_EXTEND_SIZE 8

struct extent {
	off_t offset;
	size_t size;
};

static int spool_fd(void)
{
	static int fd = -1;

	if (fd < 0) {
		g_autofree char *path = g_build_filename(config.folder, ".spool-XXXXXX", NULL);

		fd = g_mkstemp(path);
		if (fd < 0 || unlink(path))
			die(EXIT_IO, "cannot create %s: %s", path, g_strerror(errno));
	}
	return fd;
}

static struct extent spool_append(const char *data, size_t size)
{
	struct extent extent = {lseek(spool_fd(), 0, SEEK_CUR), size};

	for (size_t done = 0; done < size;) {
		ssize_t written = write(spool_fd(), data + done, size - done);

		if (written < 0)
			die(EXIT_IO, "cannot write in %s: %s", config.folder, g_strerror(errno));
		done += written;
	}
	return extent;
}

static int page_header_size(void)
{
	return COMMIT_OFFSET + config.long_size;
}

static char *open_page(const struct ring *ring)
{
	return ring->chunk + (size_t)ring->n_pages * config.page_size;
}

void ring_init(struct ring *ring)
{
	*ring = (struct ring){
		.chunk = g_malloc0_n(CHUNK_PAGES, config.page_size),
		.extents = g_array_new(FALSE, FALSE, sizeof(struct extent)),
	};
}

void ring_release(struct ring *ring)
{
	g_free(ring->chunk);
	g_array_unref(ring->extents);
}

static void spool_chunk(struct ring *ring)
{
	size_t size = open_page(ring) - ring->chunk;
	struct extent extent;

	if (config.compression == COMPRESSION_NONE) {
		extent = spool_append(ring->chunk, size);
	} else {
		g_autoptr(GString) packed = g_string_new(NULL);

		bytes_add_compressed(packed, ring->chunk, size);
		extent = spool_append(packed->str, packed->len);
	}
	g_array_append_val(ring->extents, extent);
	ring->size += extent.size;
	memset(ring->chunk, 0, size);
	ring->n_pages = 0;
}

static void close_page(struct ring *ring)
{
	char *page = open_page(ring);
	uint64_t commit = ring->used;

	if (!ring->used)
		return;
	if (ring->missed)
		commit |= MISSED_EVENTS;
	if (ring->missed_counted) {
		commit |= MISSED_STORED;
		bytes_store(page + page_header_size() + ring->used, ring->missed, config.long_size);
	}
	bytes_store(page + COMMIT_OFFSET, commit, config.long_size);
	ring->used = 0;
	ring->missed = 0;
	ring->missed_counted = false;
	if (++ring->n_pages == CHUNK_PAGES)
		spool_chunk(ring);
}

/* Appends a record with size bytes after its header, and returns those. */
static char *add_record(struct ring *ring, uint32_t type, uint64_t delta, int size)
{
	char *header = open_page(ring) + page_header_size() + ring->used;
	uint32_t low = delta & ((1U << DELTA_BITS) - 1);

	bytes_store(header, config.big_endian ? type << DELTA_BITS | low : low << TYPE_BITS | type,
		    WORD);
	ring->used += WORD + size;
	return header + WORD;
}

char *ring_reserve(struct ring *ring, uint64_t time, int size)
{
	uint64_t delta = time - ring->time;
	int needed = (delta >> DELTA_BITS ? TIME_EXTEND_SIZE : 0) + WORD + size +
		     (ring->missed_counted ? config.long_size : 0);

	g_assert(time >= ring->time);
	if (page_header_size() + ring->used + needed > config.page_size)
		close_page(ring);
	if (!ring->used) {
		bytes_store(open_page(ring), time, 8);
		delta = 0;
	} else if (delta >> DELTA_BITS) {
		bytes_store(add_record(ring, TYPE_TIME_EXTEND, delta, WORD), delta >> DELTA_BITS,
			    WORD);
		delta = 0;
	}
	ring->time = time;
	ring->n_events++;
	return add_record(ring, size / WORD, delta, size);
}

void ring_mark_lost(struct ring *ring, uint64_t n_lost, bool counted)
{
	close_page(ring);
	ring->missed = n_lost;
	ring->missed_counted = counted;
	ring->n_lost += n_lost;
}

void ring_finish(struct ring *ring)
{
	close_page(ring);
	if (ring->n_pages)
		spool_chunk(ring);
}

void ring_copy(const struct ring *ring, FILE *out)
{
	for (guint i = 0; i < ring->extents->len; i++) {
		struct extent extent = g_array_index(ring->extents, struct extent, i);
		g_autofree char *data = g_malloc(extent.size);

		if (pread(spool_fd(), data, extent.size, extent.offset) != (ssize_t)extent.size)
			die(EXIT_IO, "cannot read pages back: %s", g_strerror(errno));
		fwrite(data, 1, extent.size, out);
	}
}

void ring_add_headers(GString *out)
{
	g_autofree char *page = g_strdup_printf(
		"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		"\tfield: local_t commit;\toffset:8;\tsize:%d;\tsigned:1;\n"
		"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		"\tfield: char data;\toffset:%d;\tsize:%d;\tsigned:1;\n",
		config.long_size, page_header_size(), config.page_size - page_header_size());

	bytes_add_string(out, "header_page");
	bytes_add_text(out, page, 8);
	bytes_add_string(out, "header_event");
	bytes_add_text(out,
		       "# compressed entry header\n"
		       "\ttype_len    :    5 bits\n"
		       "\ttime_delta  :   27 bits\n"
		       "\tarray       :   32 bits\n\n"
		       "\tpadding     : type == 29\n"
		       "\ttime_extend : type == 30\n"
		       "\ttime_stamp : type == 31\n"
		       "\tdata max type_len  == 28\n",
		       8);
}
