// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/records.h"

#include <stdlib.h>

#include "base/array.h"

/* Rows are mostly visited in time order, so one block for each CPU is nearly always a hit. */
#define MAX_CACHED_RUNS 512

struct dat_records {
	struct dat_source source;
	struct dat_run *runs;
	size_t next[MAX_CACHED_RUNS]; /* by run: the index after that of the event last found */
	guint n_runs;
	struct dat_run ahead;
};

struct dat_records *dat_records_new(struct dat_file *file, struct dat_buffer *buffer)
{
	struct dat_records *records = g_new0(struct dat_records, 1);

	records->source = (struct dat_source){file, buffer, &clock_map_identity, NULL};
	records->n_runs = MIN(file->n_cpus, MAX_CACHED_RUNS);
	records->runs = g_new0(struct dat_run, records->n_runs);
	return records;
}

void dat_records_free(struct dat_records *records)
{
	for (guint i = 0; i < records->n_runs; i++)
		dat_run_clear(&records->runs[i]);
	dat_run_clear(&records->ahead);
	g_free(records->runs);
	g_free(records);
}

static int compare_cpu(const void *id, const void *cpu)
{
	return COMPARE(*(const int *)id, ((const struct dat_cpu *)cpu)->id);
}

static bool run_fetch(struct dat_records *records, struct dat_run *run, int cpu_id, uint32_t block)
{
	const struct dat_source *source = &records->source;
	const GArray *cpus = source->buffer->cpus;

	if (run->source && run->cpu == cpu_id && run->block == block)
		return true;

	struct dat_cpu *cpu =
		cpus->len ? bsearch(&cpu_id, cpus->data, cpus->len, sizeof(*cpu), compare_cpu)
			  : NULL;

	if (!cpu)
		return false;
	dat_cpu_index(source->file, source->buffer, cpu);
	if (block >= cpu->blocks->len)
		return false;
	dat_run_decode(run, source, cpu, block);
	return true;
}

static int compare_offset(const void *offset, const void *event)
{
	return COMPARE(*(const uint32_t *)offset, ((const struct dat_event *)event)->offset);
}

const struct dat_event *dat_records_find(struct dat_records *records, int cpu, int64_t locator)
{
	struct dat_run *run = &records->runs[(guint)cpu % records->n_runs];
	const uint32_t offset = (uint32_t)locator;

	if (!run_fetch(records, run, cpu, (uint64_t)locator >> 32))
		return NULL;

	/* A search asks for each CPU's events in turn. */
	size_t *next = &records->next[run - records->runs];
	const struct dat_event *event = *next < run->n_events && run->events[*next].offset == offset
						? &run->events[*next]
						: bsearch(&offset, run->events, run->n_events,
							  sizeof(*event), compare_offset);

	*next = event ? event - run->events + 1 : 0;
	return event && event->id != DAT_EVENT_LOST ? event : NULL;
}

const struct dat_event *dat_records_next(struct dat_records *records, const struct dat_event *event)
{
	const struct dat_run *run = event->run;

	if (event + 1 < run->events + run->n_events)
		return event + 1;
	if (run_fetch(records, &records->ahead, run->cpu, run->block + 1) &&
	    records->ahead.n_events)
		return records->ahead.events;
	return NULL;
}
