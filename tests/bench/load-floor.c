// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What no loader can leave out: reading the files' bytes, one malloc() for each entry, and
 * libkshark's merge of the streams. Nothing is unpacked, decoded or sorted.
 *
 *   load-floor one-core|all-cores ORDER FILE...
 *
 * On all cores it has the plugin's hints for huge pages. glibc's tunable for them would do, but in
 * 2.36 it has no effect in about one run of four.
 * ORDER comes from stock-load, so that the streams interleave as the real ones do.
 * Prints "RESULT load ms rows".
 */
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/huge_pages.h"
#include "base/parallel.h"
#include "plugin/heap.h"
#include "plugin/kshark.h"

#define READ_SIZE (256 << 10)
#define ROWS_AT_ONCE 16384
#define MAX_STREAMS 256

struct stream {
	struct kshark_entry **rows;
	uint32_t *places; /* of each row in the merged array; they stand in for times */
	size_t n_rows;
};

static bool all_cores;

static void for_each_piece(size_t size, size_t piece_size, parallel_step step, void *context)
{
	const size_t n = (size + piece_size - 1) / piece_size;

	if (all_cores)
		parallel_for(n, step, NULL, context);
	else
		for (size_t i = 0; i < n; i++)
			step(context, i);
}

static void read_piece(void *fd, size_t index)
{
	static _Thread_local char buffer[READ_SIZE];

	if (pread(*(int *)fd, buffer, READ_SIZE, (off_t)index * READ_SIZE) <= 0)
		g_error("cannot read a file");
}

static void read_file(const char *path)
{
	int fd = open(path, O_RDONLY);

	if (fd < 0)
		g_error("cannot open %s", path);
	for_each_piece(lseek(fd, 0, SEEK_END), READ_SIZE, read_piece, &fd);
	close(fd);
}

static void make_entries(void *context, size_t index)
{
	const struct stream *stream = context;
	const size_t first = index * ROWS_AT_ONCE, end = MIN(first + ROWS_AT_ONCE, stream->n_rows);

	if (all_cores)
		heap_bulk_alloc((void **)stream->rows + first, end - first,
				sizeof(struct kshark_entry));
	for (size_t i = first; i < end; i++) {
		if (!all_cores)
			stream->rows[i] = malloc(sizeof(struct kshark_entry));
		*stream->rows[i] = (struct kshark_entry){.ts = stream->places[i]};
	}
}

/* Returns the number of streams. */
static int read_order(const char *path, struct stream *streams)
{
	g_autofree char *ids = NULL;
	size_t counts[MAX_STREAMS] = {0}, n_rows;
	int n_streams = 0;

	if (!g_file_get_contents(path, &ids, &n_rows, NULL))
		g_error("cannot read %s", path);
	for (size_t row = 0; row < n_rows; row++) {
		counts[(uint8_t)ids[row]]++;
		n_streams = MAX(n_streams, (uint8_t)ids[row] + 1);
	}
	for (int sd = 0; sd < n_streams; sd++)
		streams[sd].places = g_new(uint32_t, counts[sd]);
	for (size_t row = 0; row < n_rows; row++) {
		struct stream *stream = &streams[(uint8_t)ids[row]];

		stream->places[stream->n_rows++] = row;
	}
	return n_streams;
}

int main(int argc, char **argv)
{
	static struct stream streams[MAX_STREAMS];
	static struct kshark_entry_data_set sets[MAX_STREAMS];
	size_t n_rows = 0;

	if (argc < 4) {
		fputs("usage: load-floor one-core|all-cores ORDER FILE...\n", stderr);
		return 2;
	}
	all_cores = g_str_equal(argv[1], "all-cores");

	const int n_streams = read_order(argv[2], streams);
	const gint64 start = g_get_monotonic_time();

	if (all_cores)
		heap_bulk_begin();
	for (int arg = 3; arg < argc; arg++)
		read_file(argv[arg]);
	for (int sd = 0; sd < n_streams; sd++) {
		struct stream *stream = &streams[sd];

		stream->rows = all_cores ? huge_new(struct kshark_entry *, stream->n_rows)
					 : g_new(struct kshark_entry *, stream->n_rows);
		for_each_piece(stream->n_rows, ROWS_AT_ONCE, make_entries, stream);
		sets[sd].data = stream->rows;
		sets[sd].n_rows = (ssize_t)stream->n_rows;
		n_rows += stream->n_rows;
	}
	if (all_cores && n_streams > 1)
		heap_expect(n_rows * sizeof(struct kshark_entry *));

	struct kshark_entry **merged =
		n_streams > 1 ? kshark_merge_data_entries(sets, n_streams) : NULL;

	printf("RESULT load %.2f %zu\n", (double)(g_get_monotonic_time() - start) / 1e3, n_rows);
	free(merged);
	return 0;
}
