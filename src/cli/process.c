// SPDX-License-Identifier: LGPL-2.1-or-later
#include "cli/process.h"

#include <fcntl.h>
#include <glib.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define HEAP_STEP (16 << 20)
#define HEAP_KEPT (256 << 20)
/* Arrays beyond this grow without being copied. */
#define OWN_MAPPING (1 << 20)

static int output_errno;

static ssize_t output_write(G_GNUC_UNUSED void *cookie, const char *bytes, size_t size)
{
	size_t done = 0;

	while (done < size && !output_errno) {
		const ssize_t written =
			TEMP_FAILURE_RETRY(write(STDOUT_FILENO, bytes + done, size - done));

		if (written < 0)
			output_errno = errno;
		else
			done += written;
	}
	return (ssize_t)done;
}

/* stdio remembers that a write failed, but not why. */
static void watch_output(void)
{
	stdout = fopencookie(NULL, "w", (cookie_io_functions_t){.write = output_write});
	if (isatty(STDOUT_FILENO))
		setlinebuf(stdout);
}

/* A file that took a closed stream's number would get its text. Writing to these still fails. */
static void reserve_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY);
}

/* Service managers start programs with SIGPIPE ignored. Here it always ends the run, quietly. */
static void restore_pipe_signal(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGPIPE);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	signal(SIGPIPE, SIG_DFL);
}

/* Each pass reuses the memory of the one before it, which spares a page fault for every 4 KiB. */
static void keep_freed_memory(void)
{
	mallopt(M_TOP_PAD, HEAP_STEP);
	mallopt(M_TRIM_THRESHOLD, HEAP_KEPT);
	mallopt(M_MMAP_THRESHOLD, OWN_MAPPING);
}

/* Each trace of a folder holds a descriptor, and the usual soft limit is 1,024. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

void process_prepare(void)
{
	reserve_closed_streams();
	watch_output();
	restore_pipe_signal();
	/* A file that outgrows `ulimit -f` is then a failed write, reported and cleaned up. */
	signal(SIGXFSZ, SIG_IGN);
	/* Ignored, it would hide the exit status of the program that draws a plot. */
	signal(SIGCHLD, SIG_DFL);
	raise_descriptor_limit();
	keep_freed_memory();
}

int process_finish_output(struct error *err)
{
	fflush(stdout);
	return output_errno ? error_set(err, -EIO, "cannot write the output: %s",
					g_strerror(output_errno))
			    : 0;
}
