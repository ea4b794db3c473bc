// SPDX-License-Identifier: LGPL-2.1-or-later
#include "abi.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The soname has only the major version, and is a link to the file that has all of it. */
static bool is_other_libkshark(const char *library)
{
	char path[PATH_MAX], version[32] = "of an unknown version";

	if (strncmp(basename(library), "libkshark.so", strlen("libkshark.so")) != 0)
		return false;
	if (realpath(library, path))
		sscanf(basename(path), "libkshark.so.%31[0-9.]", version);
	if (!strcmp(version, BUILT_FOR_KSHARK))
		return false;
	fprintf(stderr, "vmshark: built for KernelShark %s, but this is KernelShark %s; %s\n",
		BUILT_FOR_KSHARK, version, REBUILD_ADVICE);
	return true;
}

static bool is_other_qt(const char *library)
{
	char major[4];
	int matched = 0;

	sscanf(basename(library), "libQt%3[0-9]Core.so%n", major, &matched);
	if (!matched || strtol(major, NULL, 10) == BUILT_FOR_QT)
		return false;
	fprintf(stderr, "vmshark: built for Qt %d, but this KernelShark uses Qt %s; %s\n",
		BUILT_FOR_QT, major, REBUILD_ADVICE);
	return true;
}

static int apply_test(struct dl_phdr_info *library, __attribute__((unused)) size_t size, void *data)
{
	bool (*test)(const char *) = data;

	return test(library->dlpi_name);
}

/* What is not loaded cannot clash: a program that only uses libkshark has no Qt. */
bool abi_check(void)
{
	return !dl_iterate_phdr(apply_test, is_other_libkshark) &&
	       !dl_iterate_phdr(apply_test, is_other_qt);
}
