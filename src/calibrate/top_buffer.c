// SPDX-License-Identifier: LGPL-2.1-or-later
#include "calibrate/top_buffer.h"

#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "calibrate/settings.h"

#define IN_USE "it needs the top buffer, "

/* A file that the kernel lacks is no sign of use, but one that cannot be read may hide it. */
static bool is_set(const char *file, const char *idle_value)
{
	g_autofree char *value = setting_read(NULL, file);

	return value ? strcmp(value, idle_value) != 0 : tracefs_file_exists(NULL, file);
}

/* A change of tracer erases the buffer, and on some kernels the snapshot. */
static bool holds_events(void)
{
	g_autofree char *snapshot = setting_read(NULL, "snapshot");

	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		g_autofree char *file = g_strdup_printf("per_cpu/cpu%ld/stats", cpu);
		g_autofree char *stats = setting_read(NULL, file);

		if (stats && !g_str_has_prefix(stats, "entries: 0\n"))
			return true;
	}
	return snapshot && !strstr(snapshot, "Snapshot is freed");
}

int top_buffer_check_idle(struct error *err)
{
	static const struct {
		const char *file, *value;
	} idle[] = {
		{"current_tracer", "nop"},	   {"set_event", ""},
		{"set_ftrace_filter", ""},	   {"set_ftrace_notrace", ""},
		{"set_graph_function", ""},	   {"set_graph_notrace", ""},
		{"set_ftrace_pid", "no pid"},	   {"set_ftrace_notrace_pid", "no pid"},
		{"function_profile_enabled", "0"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(idle); i++)
		if (is_set(idle[i].file, idle[i].value))
			return error_set(err, -EBUSY, IN_USE "whose %s is set", idle[i].file);
	return holds_events() ? error_set(err, -EBUSY, IN_USE "which holds events or a snapshot")
			      : 0;
}
