// SPDX-License-Identifier: LGPL-2.1-or-later
/* What an event's print format tells of its fields' values. Hold dat_formats_lock(). */
#pragma once

#include "dat/formats.h"

/*
 * The name that the format gives a field's value, in the `table`th __print_symbolic() of that
 * field; NULL if it gives none.
 */
const char *dat_value_name(struct dat_formats *formats, int id, const char *field, int table,
			   uint64_t value);

/* How sched_switch words a task's state, such as "S" or "R+". Kernels differ in every bit. */
char *dat_task_state_name(struct dat_formats *formats, int64_t state);
