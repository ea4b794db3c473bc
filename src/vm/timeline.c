// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/timeline.h"

#include "base/array.h"

#define PREFETCH_DISTANCE 1024

struct buffer_lines {
	struct timeline *cpus; /* NULL until it has an event */
	size_t n_switches, n_events;
};

struct timelines {
	const struct dat_file *file;
	int switch_id, waking_id, wakeup_id;
	struct dat_field next_pid, waking_pid, wakeup_pid;
	struct buffer_lines *buffers, *best;
};

struct timelines *timelines_new(const struct dat_file *file, struct dat_formats *formats)
{
	struct timelines *timelines = g_new0(struct timelines, 1);

	timelines->file = file;
	timelines->switch_id = dat_formats_id(formats, "sched", "sched_switch");
	timelines->waking_id = dat_formats_id(formats, "sched", "sched_waking");
	timelines->wakeup_id = dat_formats_id(formats, "sched", "sched_wakeup");
	dat_formats_lock();
	timelines->waking_pid = dat_formats_field(formats, timelines->waking_id, "pid");
	timelines->wakeup_pid = dat_formats_field(formats, timelines->wakeup_id, "pid");
	timelines->next_pid = dat_formats_field(formats, timelines->switch_id, "next_pid");
	dat_formats_unlock();
	timelines->buffers = g_new0(struct buffer_lines, file->buffers->len);
	return timelines;
}

void timelines_free(struct timelines *timelines)
{
	if (!timelines)
		return;
	for (guint i = 0; i < timelines->file->buffers->len; i++) {
		for (int cpu = 0; timelines->buffers[i].cpus && cpu < timelines->file->n_cpus;
		     cpu++) {
			g_free(timelines->buffers[i].cpus[cpu].runs.at);
			g_free(timelines->buffers[i].cpus[cpu].wakeups.at);
		}
		g_free(timelines->buffers[i].cpus);
	}
	g_free(timelines->buffers);
	g_free(timelines);
}

static int32_t start_run(struct timeline *line, int64_t start, int32_t pid)
{
	*vector_push(&line->runs) = (struct task_run){start, pid};
	return pid;
}

static struct buffer_lines *lines_of(struct timelines *timelines, const struct dat_buffer *buffer)
{
	guint index = 0;

	g_ptr_array_find(timelines->file->buffers, buffer, &index);

	struct buffer_lines *lines = &timelines->buffers[index];

	if (!lines->cpus) {
		lines->cpus = g_new0(struct timeline, timelines->file->n_cpus);
		for (int cpu = 0; cpu < timelines->file->n_cpus; cpu++)
			start_run(&lines->cpus[cpu], INT64_MIN, TASK_UNKNOWN);
	}
	return lines;
}

static bool is_wakeup_in_last_run(const struct timeline *line, size_t from_end)
{
	return line->wakeups.n >= from_end && line->wakeups.at[line->wakeups.n - from_end].start >=
						      vector_last(&line->runs)->start;
}

static void follow_idle(const struct timelines *timelines, struct timeline *line,
			const struct dat_event *event)
{
	const bool is_switch = event->id == timelines->switch_id;
	const struct dat_field field = is_switch			   ? timelines->next_pid
				       : event->id == timelines->waking_id ? timelines->waking_pid
				       : event->id == timelines->wakeup_id ? timelines->wakeup_pid
									   : (struct dat_field){0};

	if (!field.size)
		return;

	const int32_t pid = (int32_t)dat_field_read(field, event);
	const bool is_known =
		is_wakeup_in_last_run(line, 1) && vector_last(&line->wakeups)->pid == pid;

	if (is_switch)
		line->wakeups.n -= is_known && !is_wakeup_in_last_run(line, 2);
	else if (!is_known)
		*vector_push(&line->wakeups) = (struct task_run){event->ts, pid};
}

static void follow(void *context, const struct dat_run *run)
{
	struct timelines *timelines = context;
	struct buffer_lines *lines = lines_of(timelines, run->source->buffer);
	struct timeline *line = &lines->cpus[run->cpu];

	g_assert(line->runs.at);

	int32_t current = vector_last(&line->runs)->pid;
	int64_t last = line->last_event;

	for (const struct dat_event *event = run->events, *end = event + run->n_events; event < end;
	     event++) {
		const int32_t pid = event->id == DAT_EVENT_LOST ? TASK_UNKNOWN : event->pid;

		/* The record is in the cache of whichever core decoded it. */
		__builtin_prefetch(run->bytes + event->offset + PREFETCH_DISTANCE);
		/* No switch led here, so it happened at some moment since the last event. */
		if (G_UNLIKELY(pid != current) && current != TASK_UNKNOWN)
			current = start_run(line, last, TASK_UNKNOWN);
		if (G_UNLIKELY(pid != current))
			current = start_run(line, event->ts, pid);
		if (!pid)
			follow_idle(timelines, line, event);
		if (event->id == timelines->switch_id && timelines->next_pid.size) {
			current = start_run(line, event->ts,
					    (int32_t)dat_field_read(timelines->next_pid, event));
			lines->n_switches++;
		}
		last = event->ts;
	}
	line->last_event = last;
	lines->n_events += run->n_events;
}

void timelines_attach(struct timelines *timelines, struct dat_merge *merge)
{
	dat_merge_add_observer(merge,
			       &(struct dat_observer){.context = timelines, .follow = follow});
}

static void runs_move_back(struct task_run *runs, size_t first, size_t end, int64_t offset)
{
	for (size_t i = first; offset && i < end; i++)
		runs[i].start = clock_saturate((__int128)runs[i].start - offset);
}

void timelines_finish(struct timelines *timelines, int64_t offset)
{
	struct buffer_lines *best = NULL;
	int64_t end = INT64_MIN;

	for (guint i = 0; i < timelines->file->buffers->len; i++) {
		struct buffer_lines *lines = &timelines->buffers[i];

		if (lines->cpus && (!best || lines->n_switches > best->n_switches ||
				    (!best->n_switches && lines->n_events > best->n_events)))
			best = lines;
	}
	timelines->best = best;
	for (int cpu = 0; best && cpu < timelines->file->n_cpus; cpu++)
		if (best->cpus[cpu].runs.n > 1)
			end = MAX(end, best->cpus[cpu].last_event);

	/* With switches recorded, a silent CPU kept its task for as long as any CPU was traced. */
	for (int cpu = 0; best && cpu < timelines->file->n_cpus; cpu++) {
		struct timeline *line = &best->cpus[cpu];

		if (line->runs.n > 1)
			start_run(line, best->n_switches ? end : line->last_event, TASK_UNKNOWN);
		vector_shrink(&line->runs);
		runs_move_back(line->runs.at, 1, line->runs.n, offset);
		runs_move_back(line->wakeups.at, 0, line->wakeups.n, offset);
	}
}

const struct timeline *timelines_cpu(const struct timelines *timelines, int cpu)
{
	return timelines->best && cpu < timelines->file->n_cpus ? &timelines->best->cpus[cpu]
								: NULL;
}

size_t timeline_run_at(const struct timeline *timeline, int64_t time)
{
	return PARTITION_POINT(i, 1, timeline->runs.n, timeline->runs.at[i].start <= time) - 1;
}

int32_t timeline_woken(const struct timeline *timeline, size_t index, int64_t time)
{
	const struct task_run *wakeups = timeline->wakeups.at,
			      *next = &timeline->runs.at[index + 1];
	const size_t first = PARTITION_POINT(i, 0, timeline->wakeups.n, wakeups[i].start <= time);

	return first < timeline->wakeups.n && wakeups[first].start <= next->start
		       ? wakeups[first].pid
		       : next->pid;
}

int32_t timeline_task_at(const struct timeline *timeline, int64_t time)
{
	return timeline ? timeline->runs.at[timeline_run_at(timeline, time)].pid : TASK_UNKNOWN;
}
