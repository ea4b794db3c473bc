// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which task each CPU of a guest was running, from moment to moment. */
#pragma once

#include "base/vector.h"
#include "dat/formats.h"
#include "dat/merge.h"

#define TASK_UNKNOWN (-1)

/* It lasts until the next one starts. */
struct __attribute__((packed, aligned(4))) task_run {
	int64_t start;
	int32_t pid;
};

/* The first run is unknown and starts before all time. */
struct timeline {
	VECTOR(struct task_run) runs;
	/* Tasks woken while the CPU idled, but for one that was woken alone and ran next. */
	VECTOR(struct task_run) wakeups;
	int64_t last_event;
};

struct timelines;

struct timelines *timelines_new(const struct dat_file *file, struct dat_formats *formats);
void timelines_free(struct timelines *timelines);

/* Hooks them into a merge of all of the guest's events; finish them once that has ended. */
void timelines_attach(struct timelines *timelines, struct dat_merge *merge);
void timelines_finish(struct timelines *timelines);

/* NULL for a CPU that the file does not have. */
const struct timeline *timelines_cpu(const struct timelines *timelines, int cpu);

size_t timeline_run_at(const struct timeline *timeline, int64_t time);

/* Of the idle run `index`: the task woken first after `time`, or else the one that ran next. */
int32_t timeline_woken(const struct timeline *timeline, size_t index, int64_t time);

/* TASK_UNKNOWN also if `timeline` is NULL. */
int32_t timeline_task_at(const struct timeline *timeline, int64_t time);

static inline int64_t timeline_run_end(const struct timeline *timeline, size_t index)
{
	return index + 1 < timeline->runs.n ? timeline->runs.at[index + 1].start : INT64_MAX;
}
