// SPDX-License-Identifier: LGPL-2.1-or-later
/* The CPUSTAT options. They precede the data, so a file that has lost its end still has them. */
#include "dat/layout.h"

static void stats_clear(void *stats)
{
	g_free(((struct buffer_stats *)stats)->name);
	g_array_unref(((struct buffer_stats *)stats)->cpus);
}

static void stats_begin(GArray *all, char *name)
{
	const struct buffer_stats stats = {name,
					   g_array_new(FALSE, FALSE, sizeof(struct cpu_stats))};

	g_array_append_val(all, stats);
}

GArray *buffer_stats_new(void)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct buffer_stats));

	g_array_set_clear_func(all, stats_clear);
	stats_begin(all, g_strdup(""));
	return all;
}

static const char *text_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? found + strlen(label) : NULL;
}

static uint64_t number_after(const char *text, const char *label)
{
	const char *number = text_after(text, label);

	return number ? g_ascii_strtoull(number, NULL, 10) : 0;
}

void buffer_stats_add(GArray *all, const struct cursor *option)
{
	g_autofree char *text = cursor_dup_text(option);
	const char *name = text_after(text, "\nBuffer: ");

	if (name && *name && *name != '\n' && all->len < DAT_MAX_BUFFERS)
		stats_begin(all, g_strndup(name, strcspn(name, "\n")));

	GArray *cpus = g_array_index(all, struct buffer_stats, all->len - 1).cpus;
	const uint64_t id = number_after(text, "CPU: ");
	/* What was still in the buffer is read afterwards. */
	const struct cpu_stats cpu = {(int)MIN(id, DAT_MAX_CPUS),
				      number_after(text, "\nread events: ") +
					      number_after(text, "\nentries: ")};

	if (cpu.n_events && cpu.id < DAT_MAX_CPUS &&
	    (!cpus->len || cpu.id > g_array_index(cpus, struct cpu_stats, cpus->len - 1).id))
		g_array_append_val(cpus, cpu);
}
