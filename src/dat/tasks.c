// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/tasks.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/array.h"

#define COMM_SIZE 16
#define GOLDEN_RATIO 0x9e3779b1U
#define MET_BITS 9
#define MET_SLOTS (1 << MET_BITS)
#define NO_NAME "<...>"
#define STRIDE 256
#define WORD_BITS 64

/* A name, and the time of the event that gave it. */
struct sighting {
	char *name;
	int64_t time;
};

struct task {
	int32_t pid;
	bool logged;
	struct sighting first, last;
	uint64_t cpus[];
};

/* Each names two tasks, or one task twice: a fixed count spares a branch that is hard to predict.
 */
static const struct {
	const char *event, *pid[2], *comm[2];
} naming_events[] = {
	{"sched_switch", {"prev_pid", "next_pid"}, {"prev_comm", "next_comm"}},
	{"sched_wakeup", {"pid", "pid"}, {"comm", "comm"}},
	{"sched_wakeup_new", {"pid", "pid"}, {"comm", "comm"}},
	{"sched_waking", {"pid", "pid"}, {"comm", "comm"}},
};

struct naming {
	struct dat_field pid[2], comm[2];
	uint32_t usual_size; /* of a record that has all four, in their usual sizes */
};

struct dat_tasks {
	int n_cpus;
	GHashTable *by_pid;
	pthread_mutex_t lock;
	struct naming namings[G_N_ELEMENTS(naming_events)];
	uint8_t naming_by_id[UINT16_MAX + 1]; /* index + 1, or 0 */
};

static void task_free(void *task)
{
	g_free(((struct task *)task)->first.name);
	g_free(((struct task *)task)->last.name);
	g_free(task);
}

static struct task *task_find(const struct dat_tasks *tasks, int32_t pid)
{
	return g_hash_table_lookup(tasks->by_pid, GINT_TO_POINTER(pid));
}

static struct task *task_get(struct dat_tasks *tasks, int32_t pid)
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

static void sighting_set(struct sighting *sighting, const char *name, size_t size, int64_t time)
{
	if (!sighting->name || strncmp(sighting->name, name, size) != 0) {
		g_free(sighting->name);
		sighting->name = g_strndup(name, size);
	}
	sighting->time = time;
}

/* The saved list comes with INT64_MIN: before all events. */
static void task_name(struct task *task, const char *name, size_t size, int64_t time)
{
	if (!task->first.name || time < task->first.time)
		sighting_set(&task->first, name, size, time);
	if (!task->last.name || (time > task->last.time && task->pid))
		sighting_set(&task->last, name, size, time);
}

static void saved_names_parse(struct dat_tasks *tasks, struct dat_file *file)
{
	g_autofree char *text = dat_file_section_text(file, DAT_SECTION_CMDLINES);
	char *rest = NULL;

	task_name(task_get(tasks, 0), "<idle>", strlen("<idle>"), INT64_MIN);
	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		char *name;
		const int32_t pid = (int32_t)strtol(line, &name, 10);

		/* The kernel saves "<...>" for a name that it has forgotten. */
		if (*name == ' ' && name[1] && strcmp(name + 1, NO_NAME) != 0)
			task_name(task_get(tasks, pid), name + 1, strlen(name + 1), INT64_MIN);
	}
}

static struct naming naming_bind(struct dat_formats *formats, int id, size_t row)
{
	struct naming naming = {0};

	for (int side = 0; side < 2; side++) {
		const struct dat_field pid =
			dat_formats_field(formats, id, naming_events[row].pid[side]);
		const struct dat_field comm =
			dat_formats_field(formats, id, naming_events[row].comm[side]);
		const bool is_usual = pid.size == sizeof(int32_t) && comm.size >= COMM_SIZE;

		naming.pid[side] = pid;
		naming.comm[side] = comm;
		naming.usual_size = MAX(naming.usual_size, is_usual ? MAX(pid.offset + pid.size,
									  comm.offset + comm.size)
								    : UINT32_MAX);
	}
	return naming;
}

struct dat_tasks *dat_tasks_new(struct dat_file *file, struct dat_formats *formats)
{
	struct dat_tasks *tasks = g_new0(struct dat_tasks, 1);

	tasks->n_cpus = file->n_cpus;
	tasks->by_pid = g_hash_table_new_full(NULL, NULL, NULL, task_free);
	saved_names_parse(tasks, file);
	pthread_mutex_init(&tasks->lock, NULL);
	dat_formats_lock();
	for (size_t i = 0; i < G_N_ELEMENTS(naming_events); i++) {
		const int id = dat_formats_id(formats, "sched", naming_events[i].event);

		tasks->namings[i] = naming_bind(formats, id, i);
		if (id >= 0)
			tasks->naming_by_id[id] = i + 1;
	}
	dat_formats_unlock();
	return tasks;
}

void dat_tasks_free(struct dat_tasks *tasks)
{
	if (!tasks)
		return;
	g_hash_table_unref(tasks->by_pid);
	pthread_mutex_destroy(&tasks->lock);
	g_free(tasks);
}

static inline uint32_t met_slot(uint32_t pid)
{
	return pid * GOLDEN_RATIO >> (32 - MET_BITS);
}

/* Only a pid's first appearance in a block can teach anything, and needs the lock. */
static inline bool meets_first(int32_t met[MET_SLOTS], int32_t pid)
{
	int32_t *slot = &met[met_slot(pid)];

	if (G_LIKELY(*slot == ~pid))
		return false;
	*slot = ~pid;
	return true;
}

static void note_cpu(struct dat_tasks *tasks, int32_t pid, unsigned cpu)
{
	pthread_mutex_lock(&tasks->lock);
	struct task *task = task_get(tasks, pid);

	task->logged = true;
	task->cpus[cpu / WORD_BITS] |= UINT64_C(1) << cpu % WORD_BITS;
	pthread_mutex_unlock(&tasks->lock);
}

static void note_name(struct dat_tasks *tasks, struct dat_field pid_field, struct dat_field comm,
		      const struct dat_event *event)
{
	const int32_t pid = (int32_t)dat_field_read(pid_field, event);

	if (!pid || !dat_field_fits(comm, event))
		return;
	pthread_mutex_lock(&tasks->lock);
	task_name(task_get(tasks, pid), (const char *)dat_event_data(event) + comm.offset,
		  comm.size, event->ts);
	pthread_mutex_unlock(&tasks->lock);
}

/* Changes when the task is renamed, as by exec. The pid is as stored, in either byte order. */
static inline uint64_t name_digest(uint32_t pid, const uint8_t *comm)
{
	uint64_t words[COMM_SIZE / sizeof(uint64_t)];

	memcpy(words, comm, sizeof(words));
	return ~(words[0] + 3 * words[1] + ((uint64_t)pid << 32));
}

static inline void learn_names(struct dat_tasks *tasks, const struct dat_event *event,
			       const uint8_t *data, uint64_t named[MET_SLOTS])
{
	const struct naming *naming = &tasks->namings[tasks->naming_by_id[event->id] - 1];

	for (int side = 0; side < 2; side++) {
		if (G_LIKELY(event->size >= naming->usual_size)) {
			const uint32_t pid =
				load_uint(data + naming->pid[side].offset, sizeof(pid), false);
			const uint64_t digest = name_digest(pid, data + naming->comm[side].offset);
			uint64_t *slot = &named[met_slot(pid)];

			if (G_LIKELY(*slot == digest))
				continue;
			*slot = digest;
		}
		note_name(tasks, naming->pid[side], naming->comm[side], event);
	}
}

void dat_tasks_observe(struct dat_tasks *tasks, const struct dat_run *run)
{
	int32_t logged[MET_SLOTS] = {0};
	uint64_t named[MET_SLOTS] = {0};
	const struct dat_event *event = run->events, *end = event + run->n_events;
	const struct dat_event *naming[STRIDE] = {0};

	while (event < end) {
		const struct dat_event *stop = event + MIN(end - event, STRIDE);
		size_t n_naming = 0;

		for (; event < stop; event++) {
			naming[n_naming] = event;
			n_naming += tasks->naming_by_id[(uint16_t)event->id] != 0;
			if (event->id != DAT_EVENT_LOST && meets_first(logged, event->pid))
				note_cpu(tasks, event->pid, run->cpu);
		}
		for (size_t i = 0; i < n_naming && naming[i]; i++)
			learn_names(tasks, naming[i], run->bytes + naming[i]->offset, named);
	}
}

GArray *dat_tasks_unsaved(const struct dat_tasks *tasks)
{
	GArray *pids = g_array_new(FALSE, FALSE, sizeof(int32_t));
	GHashTableIter iter;
	void *value;

	g_hash_table_iter_init(&iter, tasks->by_pid);
	while (g_hash_table_iter_next(&iter, NULL, &value)) {
		const struct task *task = value;

		if (task->logged && !(task->first.name && task->first.time == INT64_MIN))
			g_array_append_val(pids, task->pid);
	}
	return pids;
}

bool dat_tasks_named_before(const struct dat_tasks *tasks, GArray *pids, int64_t time)
{
	for (; pids->len; g_array_set_size(pids, pids->len - 1)) {
		const struct task *task =
			task_find(tasks, g_array_index(pids, int32_t, pids->len - 1));

		if (!task->first.name || task->first.time >= time)
			return false;
	}
	return true;
}

const char *dat_tasks_name(const struct dat_tasks *tasks, int32_t pid)
{
	const struct task *task = task_find(tasks, pid);

	return task && task->first.name ? task->first.name : NO_NAME;
}

const char *dat_tasks_last_name(const struct dat_tasks *tasks, int32_t pid)
{
	const struct task *task = task_find(tasks, pid);

	return task && task->last.name ? task->last.name : NO_NAME;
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

void dat_tasks_for_each_name(const struct dat_tasks *tasks,
			     void (*visit)(void *context, int32_t pid, const char *name),
			     void *context)
{
	GHashTableIter iter;
	void *value;

	g_hash_table_iter_init(&iter, tasks->by_pid);
	while (g_hash_table_iter_next(&iter, NULL, &value)) {
		const struct task *task = value;

		if (task->first.name && task->pid)
			visit(context, task->pid, task->first.name);
	}
}

static void name_register(void *tep, int32_t pid, const char *name)
{
	tep_register_comm(tep, name, pid);
}

void dat_tasks_register(const struct dat_tasks *tasks, struct tep_handle *tep)
{
	dat_tasks_for_each_name(tasks, name_register, tep);
}
