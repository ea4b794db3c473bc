// SPDX-License-Identifier: LGPL-2.1-or-later
#include "abi.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As the libraries' file names give them. */
struct versions {
	char kernelshark[32];
	char qt[4];
};

#define TEXT(number) #number
#define TEXT_OF(number) TEXT(number)

static const struct versions built = {BUILT_FOR_KSHARK, TEXT_OF(BUILT_FOR_QT)};

static int note_library(struct dl_phdr_info *library, __attribute__((unused)) size_t size,
			void *data)
{
	struct versions *running = data;
	const char *soname = basename(library->dlpi_name);
	char path[PATH_MAX], qt[sizeof(running->qt)];
	int matched = 0;

	/* The soname has only the major version, and is a link to the file that has all of it. */
	if (sscanf(soname, "libkshark.so%n", &matched) == 0 && matched) {
		strcpy(running->kernelshark, "of an unknown version");
		if (realpath(library->dlpi_name, path))
			sscanf(basename(path), "libkshark.so.%31[0-9.]", running->kernelshark);
	} else if (sscanf(soname, "libQt%3[0-9]Core.so%n", qt, &matched) == 1 && matched) {
		memcpy(running->qt, qt, sizeof(qt));
	}
	return 0;
}

bool abi_check(void)
{
	/* What is not loaded cannot clash: a program that only uses libkshark has no Qt. */
	struct versions running = built;

	dl_iterate_phdr(note_library, &running);
	if (strcmp(running.kernelshark, built.kernelshark) != 0)
		fprintf(stderr,
			"vmshark: built for KernelShark %s, but this is KernelShark %s; %s\n",
			built.kernelshark, running.kernelshark, REBUILD_ADVICE);
	else if (strcmp(running.qt, built.qt) != 0)
		fprintf(stderr, "vmshark: built for Qt %s, but this KernelShark uses Qt %s; %s\n",
			built.qt, running.qt, REBUILD_ADVICE);
	else
		return true;
	return false;
}
