// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Loads trace files through stock libkshark, without a window.
 *
 *   stock-load [-p plugin.so]... FILE...
 *
 * Prints "EVENTS n SECONDS s PEAK_MB m" (opening plus loading), or with DUMP=1
 * one line per entry: stream id, cpu, timestamp, pid, event name.
 * Plugins are attached as the GUI attaches those given with -p.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include <libkshark.h>

static double now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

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

static void dump(FILE *out, struct kshark_entry **rows, ssize_t n)
{
	for (ssize_t i = 0; i < n; i++) {
		const struct kshark_entry *e = rows[i];
		char *name = kshark_get_event_name(e);

		fprintf(out, "%d %d %" PRId64 " %d %s\n", e->stream_id, e->cpu, e->ts,
			kshark_get_pid(e), name ? name : "?");
		free(name);
	}
}

int main(int argc, char **argv)
{
	const char *want_dump = getenv("DUMP");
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

	double start = now();

	for (; arg < argc; arg++)
		if (kshark_open(ctx, argv[arg]) < 0)
			return fail("cannot open", argv[arg]);
	for (int sd = 0; sd < ctx->n_streams; sd++)
		attach_plugins(ctx, ctx->stream[sd]);

	ssize_t n = kshark_load_all_entries(ctx, &rows);
	double seconds = now() - start;
	struct rusage use;

	if (n < 0)
		return fail("cannot load", "the entries");
	getrusage(RUSAGE_SELF, &use);
	if (want_dump && !strcmp(want_dump, "1"))
		dump(out, rows, n);
	else
		fprintf(out, "EVENTS %zd SECONDS %.3f PEAK_MB %ld\n", n, seconds,
			use.ru_maxrss / 1024);
	fflush(out);

	/* Tear down as the GUI does, so that ownership mistakes show. */
	for (ssize_t i = 0; i < n; i++)
		free(rows[i]);
	free(rows);
	kshark_free(ctx);
	return 0;
}
