// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/names.h"

static void inspect(void *tasks, const struct dat_run *run)
{
	dat_tasks_observe(tasks, run);
}

/* Stops early once the pids in `enough`, unless that is NULL, have their first names. */
static void tasks_read(struct machine *machine, int64_t from, int64_t to, GArray *enough)
{
	struct dat_merge *merge = machine_merge(machine);

	dat_merge_set_range(merge, from, to);
	dat_merge_add_observer(merge, &(struct dat_observer){
					      .context = machine_tasks(machine),
					      .inspect = inspect,
					      .needs_only_range = true,
				      });
	while (dat_merge_next_unsorted(merge) &&
	       !(enough &&
		 dat_tasks_named_before(machine->tasks, enough, dat_merge_horizon(merge))))
		;
	dat_merge_free(merge);
}

void machine_learn_names(struct machine *machine, int64_t from, int64_t to)
{
	if (machine->census.complete)
		return;
	tasks_read(machine, from, to, NULL);

	/* A name that the saved list lacks is the first that any event gives. */
	g_autoptr(GArray) unsaved = dat_tasks_unsaved(machine->tasks);

	if (unsaved->len && (from != INT64_MIN || to != INT64_MAX))
		tasks_read(machine, INT64_MIN, INT64_MAX, unsaved);
}
