// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A machine's tasks: their names, and the CPUs that they were seen on. A task that the saved list
 * lacks takes the first name that a scheduler event gives it, as in trace-cmd report.
 */
#pragma once

#include "dat/formats.h"

struct dat_tasks;

struct dat_tasks *dat_tasks_new(struct dat_file *file, struct dat_formats *formats);
void dat_tasks_free(struct dat_tasks *tasks);

/* Learns from a block. Blocks may come in any order, and from several threads at once. */
void dat_tasks_observe(struct dat_tasks *tasks, const struct dat_run *run);

/* The pids, as int32_t, of the tasks that logged an event and that the saved list lacks. */
GArray *dat_tasks_unsaved(const struct dat_tasks *tasks);

/* Whether an event before `time` has named each of them. Drops from `pids` some that one has. */
bool dat_tasks_named_before(const struct dat_tasks *tasks, GArray *pids, int64_t time);

/* "<idle>" for pid 0, and "<...>" for a task with no known name. */
const char *dat_tasks_name(const struct dat_tasks *tasks, int32_t pid);

/* The name that it ended up with: a new process starts under its parent's, which is not to blame.
 */
const char *dat_tasks_last_name(const struct dat_tasks *tasks, int32_t pid);

/* As "0-2,5"; empty if the task logged nothing. */
char *dat_tasks_cpu_list(const struct dat_tasks *tasks, int32_t pid);

bool dat_tasks_ran_on(const struct dat_tasks *tasks, int32_t pid, int cpu);

/* With the first name of each task that has one, but the idle one. */
void dat_tasks_for_each_name(const struct dat_tasks *tasks,
			     void (*visit)(void *context, int32_t pid, const char *name),
			     void *context);

/* Gives the names to a libtraceevent handle. */
void dat_tasks_register(const struct dat_tasks *tasks, struct tep_handle *tep);
