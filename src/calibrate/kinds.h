// SPDX-License-Identifier: LGPL-2.1-or-later
/* How each kind of instrumentation is put on getppid(). */
#pragma once

#include "overhead/calibration.h"

/* getppid() calls it once. Unlike the system call's own, its name is the same on every machine. */
#define PROBED_FUNCTION "__task_pid_nr_ns"

#define MAX_EVENTS_PER_CALL 2

struct kind_recipe {
	const char *system;			 /* NULL: the run's own group of probes */
	const char *events[MAX_EVENTS_PER_CALL]; /* that each call writes */
	const char *tracer;			 /* NULL if it takes none */
};

extern const struct kind_recipe kind_recipes[N_MEASURED_KINDS];

static inline int kind_events_per_call(enum probe_kind kind)
{
	return kind_recipes[kind].events[1] ? 2 : 1;
}
