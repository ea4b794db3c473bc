// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/memory.h"

#include <glib.h>
#include <string.h>
#include <sys/resource.h>

#define KIB 1024

/* The names in a control group's folder, and in its memory.stat. */
struct controller {
	const char *mount, *limit, *usage, *active_cache, *inactive_cache;
};

static const struct controller version1 = {"sys/fs/cgroup/memory", "memory.limit_in_bytes",
					   "memory.usage_in_bytes", "total_active_file ",
					   "total_inactive_file "};
static const struct controller version2 = {"sys/fs/cgroup", "memory.max", "memory.current",
					   "active_file ", "inactive_file "};

static char **lines_of(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *text = NULL;

	return g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", "\n", 0);
}

/* The number on the line that starts with `key`. */
static uint64_t number_in(const char *folder, const char *name, const char *key, uint64_t otherwise)
{
	g_auto(GStrv) lines = lines_of(folder, name);

	for (char **line = lines; *line; line++) {
		if (!g_str_has_prefix(*line, key))
			continue;

		char *start = *line + strlen(key), *end;
		const uint64_t number = g_ascii_strtoull(start, &end, 10);

		return end == start		     ? otherwise
		       : g_str_has_suffix(end, "kB") ? number * KIB
						     : number;
	}
	return otherwise;
}

static uint64_t less(uint64_t whole, uint64_t part)
{
	return whole - MIN(part, whole);
}

/* Every group above the process's own limits it too. Cached files give way. */
static uint64_t left_in_group(const char *root, const struct controller *names, char *group)
{
	uint64_t left = UINT64_MAX;

	for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
		*end = '\0';

		g_autofree char *folder = g_build_filename(root, names->mount, group, NULL);
		const uint64_t cache = number_in(folder, "memory.stat", names->active_cache, 0) +
				       number_in(folder, "memory.stat", names->inactive_cache, 0);
		const uint64_t own = less(number_in(folder, names->limit, "", UINT64_MAX),
					  less(number_in(folder, names->usage, "", 0), cache));

		left = MIN(left, own);
	}
	return left;
}

static uint64_t left_in_groups(const char *root)
{
	g_auto(GStrv) lines = lines_of(root, "proc/self/cgroup");
	uint64_t left = UINT64_MAX;

	/* Each is "number:controllers:group", and version 2 names no controller. */
	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, ":", 3);

		if (g_strv_length(fields) < 3 || (*fields[1] && !strstr(fields[1], "memory")))
			continue;

		const uint64_t own =
			left_in_group(root, *fields[1] ? &version1 : &version2, fields[2]);

		left = MIN(left, own);
	}
	return left;
}

static uint64_t left_of_limit(const char *root, int resource, const char *usage)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return UINT64_MAX;
	return less(limit.rlim_cur, number_in(root, "proc/self/status", usage, 0));
}

uint64_t memory_available_under(const char *root)
{
	const uint64_t machine = number_in(root, "proc/meminfo", "MemAvailable:", UINT64_MAX);
	const uint64_t groups = left_in_groups(root);
	const uint64_t addresses = left_of_limit(root, RLIMIT_AS, "VmSize:");
	const uint64_t data = left_of_limit(root, RLIMIT_DATA, "VmData:");

	return MIN(MIN(machine, groups), MIN(addresses, data));
}

uint64_t memory_available(void)
{
	return memory_available_under("/");
}
