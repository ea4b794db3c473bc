// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/tasks.h"

#include <stdlib.h>

#include "base/array.h"

#define RECENT_TASKS 1024
#define WORD_BITS 64

struct task {
	int32_t pid;
	char *name;
	uint64_t cpus[];
};

static const struct {
	const char *event, *pid, *comm;
} naming_events[] = {
	{"sched_switch", "prev_pid", "prev_comm"}, {"sched_switch", "next_pid", "next_comm"},
	{"sched_wakeup", "pid", "comm"},	   {"sched_wakeup_new", "pid", "comm"},
	{"sched_waking", "pid", "comm"},
};

struct naming {
	int id;
	struct dat_field pid, comm;
};

struct dat_tasks {
	int n_cpus;
	GHashTable *by_pid;
	struct task *recent[RECENT_TASKS]; /* spares most events the hash table */
	struct naming namings[G_N_ELEMENTS(naming_events)];
	int first_naming_id, last_naming_id;
};

static void task_free(void *task)
{
	g_free(((struct task *)task)->name);
	g_free(task);
}

static struct task *task_find(const struct dat_tasks *tasks, int32_t pid)
{
	return g_hash_table_lookup(tasks->by_pid, GINT_TO_POINTER(pid));
}

static struct task *task_find_or_add(struct dat_tasks *tasks, int32_t pid)
{
	struct task *task = task_find(tasks, pid);

	if (!task) {
		task = g_malloc0(sizeof(*task) +
				 (tasks->n_cpus / WORD_BITS + 1) * sizeof(uint64_t));
		task->pid = pid;
		g_hash_table_insert(tasks->by_pid, GINT_TO_POINTER(pid), task);
	}
	return task;
}

static inline struct task *task_get(struct dat_tasks *tasks, int32_t pid)
{
	struct task **recent = &tasks->recent[(uint32_t)pid % RECENT_TASKS];

	if (G_UNLIKELY(!*recent || (*recent)->pid != pid))
		*recent = task_find_or_add(tasks, pid);
	return *recent;
}

static void saved_names_parse(struct dat_tasks *tasks, struct dat_file *file)
{
	g_autofree char *text = dat_file_section_text(file, DAT_SECTION_CMDLINES);
	char *rest = NULL;

	task_get(tasks, 0)->name = g_strdup("<idle>");
	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		char *name;
		const int32_t pid = (int32_t)strtol(line, &name, 10);

		/* The kernel saves "<...>" for a name that it has forgotten. */
		if (*name == ' ' && name[1] && strcmp(name + 1, "<...>") != 0 &&
		    !task_get(tasks, pid)->name)
			task_get(tasks, pid)->name = g_strdup(name + 1);
	}
}

struct dat_tasks *dat_tasks_new(struct dat_file *file, struct dat_formats *formats)
{
	struct dat_tasks *tasks = g_new0(struct dat_tasks, 1);

	tasks->n_cpus = file->n_cpus;
	tasks->by_pid = g_hash_table_new_full(NULL, NULL, NULL, task_free);
	saved_names_parse(tasks, file);
	tasks->first_naming_id = INT_MAX;
	dat_formats_lock();
	for (size_t i = 0; i < G_N_ELEMENTS(naming_events); i++) {
		const int id = dat_formats_id(formats, "sched", naming_events[i].event);

		tasks->namings[i] =
			(struct naming){id, dat_formats_field(formats, id, naming_events[i].pid),
					dat_formats_field(formats, id, naming_events[i].comm)};
		if (id >= 0) {
			tasks->first_naming_id = MIN(tasks->first_naming_id, id);
			tasks->last_naming_id = MAX(tasks->last_naming_id, id);
		}
	}
	dat_formats_unlock();
	return tasks;
}

void dat_tasks_free(struct dat_tasks *tasks)
{
	if (!tasks)
		return;
	g_hash_table_unref(tasks->by_pid);
	g_free(tasks);
}

static void learn_names(struct dat_tasks *tasks, const struct dat_event *event)
{
	for (size_t i = 0; i < G_N_ELEMENTS(tasks->namings); i++) {
		const struct naming *naming = &tasks->namings[i];

		if (naming->id != event->id)
			continue;

		struct task *task = task_get(tasks, (int32_t)dat_field_read(naming->pid, event));

		if (!task->name && dat_field_fits(naming->comm, event))
			task->name =
				g_strndup((const char *)dat_event_data(event) + naming->comm.offset,
					  naming->comm.size);
	}
}

void dat_tasks_observe(struct dat_tasks *tasks, const struct dat_event *const *events, size_t n)
{
	for (size_t i = 0; i < n; i++) {
		const struct dat_event *event = events[i];
		const unsigned cpu = event->run->cpu;

		task_get(tasks, event->pid)->cpus[cpu / WORD_BITS] |= UINT64_C(1)
								      << cpu % WORD_BITS;
		if (event->id >= tasks->first_naming_id && event->id <= tasks->last_naming_id)
			learn_names(tasks, event);
	}
}

const char *dat_tasks_name(const struct dat_tasks *tasks, int32_t pid)
{
	const struct task *task = task_find(tasks, pid);

	return task && task->name ? task->name : "<...>";
}

bool dat_tasks_ran_on(const struct dat_tasks *tasks, int32_t pid, int cpu)
{
	const struct task *task = task_find(tasks, pid);

	return task && cpu < tasks->n_cpus && (task->cpus[cpu / WORD_BITS] >> cpu % WORD_BITS & 1);
}

char *dat_tasks_cpu_list(const struct dat_tasks *tasks, int32_t pid)
{
	GString *list = g_string_new(NULL);

	for (int cpu = 0; cpu < tasks->n_cpus; cpu++) {
		const int first = cpu;

		if (!dat_tasks_ran_on(tasks, pid, cpu))
			continue;
		while (dat_tasks_ran_on(tasks, pid, cpu + 1))
			cpu++;
		g_string_append_printf(list, "%s%d", list->len ? "," : "", first);
		if (cpu > first)
			g_string_append_printf(list, "-%d", cpu);
	}
	return g_string_free(list, FALSE);
}

void dat_tasks_register(const struct dat_tasks *tasks, struct tep_handle *tep)
{
	GHashTableIter iter;
	void *value;

	g_hash_table_iter_init(&iter, tasks->by_pid);
	while (g_hash_table_iter_next(&iter, NULL, &value)) {
		const struct task *task = value;

		if (task->name && task->pid)
			tep_register_comm(tep, task->name, task->pid);
	}
}
