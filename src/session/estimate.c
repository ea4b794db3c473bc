// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/estimate.h"

#include "base/array.h"
#include "base/parallel.h"
#include "base/vector.h"

/* Blocks that are decoded to learn how many events the others hold. */
#define ALL_SAMPLES 512
#define MIN_LANE_SAMPLES 4
#define MAX_LANE_SAMPLES 32
/* A record's header and its common fields. */
#define MIN_RECORD_SIZE 12

struct summary {
	bool known;
	uint32_t n_events, n_state_events;
	int64_t first, last; /* INT64_MIN if there is no event */
};

/* One CPU of one buffer. Its blocks fall into equal stretches, each with one sample. */
struct lane {
	const struct machine *machine;
	const struct dat_source *source;
	struct dat_cpu *cpu;
	const struct kvm_events *kinds;
	struct summary *blocks;
	uint32_t n_blocks, n_samples;
	double n_state_events;
};

struct estimate {
	const struct session *session;
	GArray *lanes;
	GPtrArray *kinds;
};

static const struct summary *summary_of(struct lane *lane, uint32_t block)
{
	struct summary *summary = &lane->blocks[block];
	struct dat_run run = {0};

	if (summary->known)
		return summary;
	*summary = (struct summary){.known = true, .first = INT64_MIN, .last = INT64_MIN};
	dat_run_decode(&run, lane->source, lane->cpu, block);
	for (size_t i = 0; i < run.n_events; i++) {
		const struct dat_event *event = &run.events[i];

		if (event->id == DAT_EVENT_LOST)
			continue;
		if (!summary->n_events++)
			summary->first = event->ts;
		summary->last = event->ts;
		summary->n_state_events += kvm_event_kind(lane->kinds, event) != EVENT_OTHER;
	}
	dat_run_clear(&run);
	return summary;
}

static double stretch_length(const struct lane *lane)
{
	return (double)lane->n_blocks / lane->n_samples;
}

static const struct summary *sample_of(struct lane *lane, uint32_t stretch)
{
	return summary_of(lane, (uint32_t)((stretch + 0.5) * stretch_length(lane)));
}

static void lane_sample(void *context, size_t index)
{
	GArray *lanes = context;
	struct lane *lane = &g_array_index(lanes, struct lane, index);

	dat_cpu_index(lane->source->file, lane->source->buffer, lane->cpu);
	lane->n_blocks = lane->cpu->blocks->len;
	lane->blocks = g_new0(struct summary, lane->n_blocks);
	lane->n_samples = MIN(CLAMP(ALL_SAMPLES / lanes->len, MIN_LANE_SAMPLES, MAX_LANE_SAMPLES),
			      lane->n_blocks);
	for (uint32_t i = 0; i < lane->n_samples; i++)
		lane->n_state_events += sample_of(lane, i)->n_state_events * stretch_length(lane);
}

struct estimate *estimate_new(const struct session *session)
{
	struct estimate *estimate = g_new(struct estimate, 1);

	*estimate = (struct estimate){session, g_array_new(FALSE, FALSE, sizeof(struct lane)),
				      g_ptr_array_new_with_free_func(g_free)};
	ptr_array_for_each(struct machine, machine, session->machines) {
		struct kvm_events *kinds = kvm_events_new(machine_formats(machine));

		g_ptr_array_add(estimate->kinds, kinds);
		for (guint i = 0; i < machine->file->buffers->len; i++)
			array_for_each(struct dat_cpu, cpu, machine->sources[i].buffer->cpus) {
				const struct lane lane = {.machine = machine,
							  .source = &machine->sources[i],
							  .cpu = cpu,
							  .kinds = kinds};

				g_array_append_val(estimate->lanes, lane);
			}
	}
	parallel_for(estimate->lanes->len, lane_sample, NULL, estimate->lanes);
	return estimate;
}

void estimate_free(struct estimate *estimate)
{
	array_for_each(struct lane, lane, estimate->lanes)
		g_free(lane->blocks);
	g_array_unref(estimate->lanes);
	g_ptr_array_unref(estimate->kinds);
	g_free(estimate);
}

/* A damaged block has the times of the readable one before it. */
static const struct summary *timed_summary(struct lane *lane, uint32_t block)
{
	while (block && !summary_of(lane, block)->n_events)
		block--;
	return summary_of(lane, block);
}

static double events_before(struct lane *lane, int64_t time)
{
	const size_t block = PARTITION_POINT(i, 0, lane->n_blocks,
					     timed_summary(lane, (uint32_t)i)->last < time);
	double place = (double)block, n_events = 0;

	if (block < lane->n_blocks && summary_of(lane, block)->first < time) {
		const struct summary *within = timed_summary(lane, block);

		place += ((double)time - (double)within->first) /
			 ((double)within->last - (double)within->first + 1);
	}
	for (uint32_t i = 0; i < lane->n_samples; i++)
		n_events += sample_of(lane, i)->n_events *
			    CLAMP(place - i * stretch_length(lane), 0, stretch_length(lane));
	return n_events;
}

static double lane_events(struct lane *lane, int64_t from, int64_t to)
{
	if (!lane->n_blocks)
		return 0;
	if (machine_is_aligned(lane->machine))
		return events_before(lane, to) - events_before(lane, from);

	/* Its place on the timeline is not known yet, so any part of it may be in the range. */
	const double span = (double)timed_summary(lane, lane->n_blocks - 1)->last -
			    (double)summary_of(lane, 0)->first + 1;

	return events_before(lane, INT64_MAX) * CLAMP(((double)to - (double)from) / span, 0, 1);
}

double estimate_events(struct estimate *estimate, int64_t from, int64_t to)
{
	double n_events = 0;

	array_for_each(struct lane, lane, estimate->lanes)
		n_events += lane_events(lane, from, to);
	return n_events;
}

double estimate_state_events(const struct estimate *estimate)
{
	double n_events = 0;

	array_for_each(const struct lane, lane, estimate->lanes)
		n_events += lane->n_state_events;
	return n_events;
}

int64_t estimate_start(const struct estimate *estimate)
{
	int64_t start = INT64_MAX;

	array_for_each(struct lane, lane, estimate->lanes) {
		uint32_t block = 0;

		if (lane->machine != estimate->session->reference)
			continue;
		while (block < lane->n_blocks && !summary_of(lane, block)->n_events)
			block++;
		if (block < lane->n_blocks)
			start = MIN(start, lane->blocks[block].first);
	}
	return start == INT64_MAX ? 0 : start;
}

double estimate_ceiling(const struct session *session)
{
	double bytes = 0;

	ptr_array_for_each(const struct machine, machine, session->machines)
		ptr_array_for_each(const struct dat_buffer, buffer, machine->file->buffers)
			array_for_each(struct dat_cpu, cpu, buffer->cpus) {
				dat_cpu_index(machine->file, buffer, cpu);
				array_for_each(const struct dat_block, block, cpu->blocks)
					bytes += block->size;
			}
	return bytes / MIN_RECORD_SIZE;
}
