// SPDX-License-Identifier: LGPL-2.1-or-later
/* What one trace file holds, for the host and the guests alike. */
#ifndef GEN_MACHINE_H
#define GEN_MACHINE_H

#include "events.h"
#include "ring.h"

enum option_id {
	OPTION_DONE = 0,
	OPTION_CPUSTAT = 2,
	OPTION_BUFFER = 3,
	OPTION_TRACECLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_CPUCOUNT = 8,
	OPTION_TRACEID = 11,
	OPTION_TIME_SHIFT = 12,
	OPTION_GUEST = 13,
	OPTION_TSC2NSEC = 14,
};

enum buffer {
	BUFFER_TOP,
	BUFFER_INSTANCE,
	MAX_BUFFERS
};
extern const char *const buffer_names[MAX_BUFFERS];

struct machine {
	char *name, *file_name;
	uint64_t trace_id;
	int n_cpus, n_buffers;
	struct ring *rings[MAX_BUFFERS]; /* by CPU */
	GPtrArray *tasks;		 /* all but the idle tasks, which are in idle */
	struct task *idle;		 /* by CPU */
	char *kallsyms;
	GString *options; /* encoded, each with its header */
	uint64_t n_events;
};

/* The host is number 0. */
void machine_init(struct machine *machine, int number, const char *name, int n_cpus, int n_buffers);
void machine_release(struct machine *machine);

G_GNUC_PRINTF(3, 4)
struct task *machine_add_task(struct machine *machine, int pid, const char *name_format, ...);
void machine_record(struct machine *machine, struct ring *ring, uint64_t stored_time, int pid,
		    const struct event *event);

/* These encode an option onto out. */
void option_add(GString *out, enum option_id id, const GString *payload);
void option_add_int(GString *out, enum option_id id, uint64_t value, int size);
G_GNUC_PRINTF(3, 4) void option_add_text(GString *out, enum option_id id, const char *format, ...);

#endif
