// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Loads trace files through stock libkshark, without a window.
 *
 *   stock-load [-p plugin.so]... FILE...
 *
 * Prints "RESULT load ms rows" (opening plus loading) and "PEAK_MB n". If $ORDER names a file, it
 * gets each row's stream id as one byte, for load-floor.
 * Plugins are attached as the GUI attaches those given with -p.
 */
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <libkshark.h>

static int fail(const char *what, const char *name)
{
	fprintf(stderr, "stock-load: %s %s\n", what, name);
	return 1;
}

static void attach_plugins(struct kshark_context *ctx, struct kshark_data_stream *stream)
{
	for (struct kshark_plugin_list *p = ctx->plugins; p; p = p->next) {
		struct kshark_dpi *dpi = p->process_interface;

		if (dpi)
			kshark_handle_dpi(stream,
					  kshark_register_plugin_to_stream(stream, dpi, true),
					  KSHARK_PLUGIN_INIT);
	}
}

static bool save_order(const char *path, struct kshark_entry **rows, ssize_t n)
{
	FILE *file = fopen(path, "w");

	for (ssize_t i = 0; file && i < n; i++)
		putc_unlocked(rows[i]->stream_id, file);
	return file && !fclose(file);
}

int main(int argc, char **argv)
{
	const char *order = getenv("ORDER");
	struct kshark_context *ctx = NULL;
	struct kshark_entry **rows = NULL;
	int arg = 1;

	/* libkshark chats on stdout: send that to stderr, keep stdout for results. */
	FILE *out = fdopen(dup(STDOUT_FILENO), "w");

	if (!out || dup2(STDERR_FILENO, STDOUT_FILENO) < 0 || !kshark_instance(&ctx))
		return fail("cannot start", "libkshark");

	for (; arg + 1 < argc && !strcmp(argv[arg], "-p"); arg += 2)
		if (!kshark_register_plugin(ctx, argv[arg + 1], argv[arg + 1]))
			return fail("cannot register", argv[arg + 1]);
	if (arg == argc)
		return fail("usage:", "[-p plugin.so]... FILE...");

	const gint64 start = g_get_monotonic_time();

	for (; arg < argc; arg++)
		if (kshark_open(ctx, argv[arg]) < 0)
			return fail("cannot open", argv[arg]);
	for (int sd = 0; sd < ctx->n_streams; sd++)
		attach_plugins(ctx, ctx->stream[sd]);

	ssize_t n = kshark_load_all_entries(ctx, &rows);
	const double ms = (double)(g_get_monotonic_time() - start) / 1e3;
	struct rusage use;

	if (n < 0)
		return fail("cannot load", "the entries");
	getrusage(RUSAGE_SELF, &use);
	if (order && !save_order(order, rows, n))
		return fail("cannot write", order);
	fprintf(out, "RESULT load %.2f %zd\nPEAK_MB %ld\n", ms, n, use.ru_maxrss / 1024);
	fflush(out);

	/* Tear down as the GUI does, so that ownership mistakes show. */
	for (ssize_t i = 0; i < n; i++)
		free(rows[i]);
	free(rows);
	kshark_free(ctx);
	return 0;
}
