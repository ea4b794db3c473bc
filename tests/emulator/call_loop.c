// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * call-loop CALLS [MARKER_FILE] calls getppid() that often, each time with a write to the file if
 * there is one, and prints how many nanoseconds passed. It shares no code with vmshark calibrate.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(int argc, char **argv)
{
	const long n_calls = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	const int marker = argc > 2 ? open(argv[2], O_WRONLY) : -1;
	char text[] = "a short\n"; /* on the stack, as the kernel does not page it in */
	const long long start = now();

	for (long call = 0; call < n_calls; call++) {
		getppid();
		if (argc > 2 && write(marker, text, sizeof(text) - 1) < 0) {
			perror(argv[2]);
			return 1;
		}
	}
	printf("%lld\n", now() - start);
	return 0;
}
