// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Each round decodes, in parallel, the blocks that are expected to come next in time. All events
 * before the horizon, the earliest time that some CPU has been read up to, are then complete, and
 * are sorted into a batch. The others wait for a later round.
 */
#include "dat/merge.h"

#include "base/array.h"
#include "base/parallel.h"

/* A round is large enough to keep all threads busy, and small enough to stay in the cache. */
#define ROUND_BYTES_PER_THREAD (2 << 20)

/* One CPU of one source. */
struct lane {
	const struct dat_source *source;
	struct dat_cpu *cpu;
	uint32_t next_block;
	int64_t latest;	     /* time of the last event decoded; INT64_MIN before the first */
	uint64_t block_span; /* how much time a block is expected to cover */
	GQueue runs;	     /* decoded, and not yet used up */
	size_t used;	     /* events of the first run that have been passed on */
};

struct job {
	struct lane *lane;
	uint32_t block;
	struct dat_run *run;
};

struct dat_merge {
	GArray *lanes, *jobs, *spans;
	GPtrArray *spare_runs;
	struct dat_sorter *sorter;
	uint64_t round_bytes;
	size_t n_blocks, n_decoded;
	int64_t from, to;
	void (*inspect)(void *context, const struct dat_run *run);
	void *inspect_context;
	const struct dat_slice_visitor *visitor;
};

static void run_free(void *run)
{
	dat_run_clear(run);
	g_free(run);
}

static void lane_index(void *context, size_t index)
{
	const struct lane *lane =
		&g_array_index(((struct dat_merge *)context)->lanes, struct lane, index);

	dat_cpu_index(lane->source->file, lane->source->buffer, lane->cpu);
}

struct dat_merge *dat_merge_new(const struct dat_source *sources, size_t n_sources)
{
	struct dat_merge *merge = g_new0(struct dat_merge, 1);

	merge->lanes = g_array_new(FALSE, FALSE, sizeof(struct lane));
	merge->jobs = g_array_new(FALSE, FALSE, sizeof(struct job));
	merge->spans = g_array_new(FALSE, FALSE, sizeof(struct dat_span));
	merge->spare_runs = g_ptr_array_new_with_free_func(run_free);
	merge->sorter = dat_sorter_new();
	dat_merge_set_range(merge, INT64_MIN, INT64_MAX);
	merge->round_bytes = (uint64_t)parallel_threads() * ROUND_BYTES_PER_THREAD;
	for (size_t i = 0; i < n_sources; i++)
		array_for_each(struct dat_cpu, cpu, sources[i].buffer->cpus) {
			const struct lane lane = {
				.source = &sources[i], .cpu = cpu, .latest = INT64_MIN};

			g_array_append_val(merge->lanes, lane);
		}

	parallel_for(merge->lanes->len, lane_index, NULL, merge);
	array_for_each(struct lane, lane, merge->lanes)
		merge->n_blocks += lane->cpu->blocks->len;
	return merge;
}

void dat_merge_free(struct dat_merge *merge)
{
	array_for_each(struct lane, lane, merge->lanes)
		g_queue_clear_full(&lane->runs, run_free);
	g_array_unref(merge->lanes);
	g_array_unref(merge->jobs);
	g_array_unref(merge->spans);
	g_ptr_array_unref(merge->spare_runs);
	dat_sorter_free(merge->sorter);
	g_free(merge);
}

void dat_merge_set_range(struct dat_merge *merge, int64_t from, int64_t to)
{
	merge->from = from;
	merge->to = to;
}

void dat_merge_set_inspector(struct dat_merge *merge,
			     void (*inspect)(void *context, const struct dat_run *run),
			     void *context)
{
	merge->inspect = inspect;
	merge->inspect_context = context;
}

void dat_merge_set_visitor(struct dat_merge *merge, const struct dat_slice_visitor *visitor)
{
	merge->visitor = visitor;
}

static uint32_t lane_blocks_left(const struct lane *lane)
{
	return lane->cpu->blocks->len - lane->next_block;
}

/* How many more blocks it is expected to take for the lane to pass `time`. */
static uint32_t lane_blocks_until(const struct lane *lane, int64_t time)
{
	if (lane->latest > time)
		return 0;
	if (lane->latest == INT64_MIN)
		return MIN(1, lane_blocks_left(lane));
	return MIN(((uint64_t)time - lane->latest) / lane->block_span + 1, lane_blocks_left(lane));
}

static int64_t horizon(const struct dat_merge *merge)
{
	int64_t earliest = INT64_MAX;

	array_for_each(const struct lane, lane, merge->lanes)
		if (lane_blocks_left(lane))
			earliest = MIN(earliest, lane->latest);
	return earliest;
}

static bool round_fits(const struct dat_merge *merge, int64_t time)
{
	uint64_t bytes = 0;

	array_for_each(const struct lane, lane, merge->lanes) {
		const uint32_t n = lane_blocks_until(lane, time);

		if (n)
			bytes += (uint64_t)n * MAX(g_array_index(lane->cpu->blocks,
								 struct dat_block, lane->next_block)
							   .size,
						   lane->source->buffer->page_size);
	}
	return bytes <= merge->round_bytes;
}

static void round_plan(struct dat_merge *merge)
{
	int64_t target = horizon(merge);

	for (int64_t step = INT64_C(1) << 61; step && target != INT64_MIN; step /= 2)
		if (target <= CLOCK_TIME_LIMIT && round_fits(merge, target + step))
			target += step;

	g_array_set_size(merge->jobs, 0);
	array_for_each(struct lane, lane, merge->lanes)
		for (uint32_t n = lane_blocks_until(lane, target); n; n--) {
			GPtrArray *spare = merge->spare_runs;
			const struct job job = {
				.lane = lane,
				.block = lane->next_block++,
				.run = spare->len
					       ? g_ptr_array_steal_index_fast(spare, spare->len - 1)
					       : g_new0(struct dat_run, 1),
			};

			g_array_append_val(merge->jobs, job);
		}
	merge->n_decoded += merge->jobs->len;
}

/* Queues a run, so that time does not fall from one block to the next either. */
static void lane_append(struct lane *lane, struct dat_run *run)
{
	struct dat_event *events = run->events;
	const struct dat_span all = {events, events + run->n_events};
	int64_t start = lane->latest;

	if (start == INT64_MIN) {
		const struct dat_event *first_timed = dat_span_seek(all, INT64_MIN + 1);

		/* Damage before a CPU's first event has no time to be marked at. */
		if (first_timed == all.end)
			run->n_events = 0;
		else
			start = first_timed->ts;
	}
	for (size_t i = 0; i < run->n_events && events[i].ts < start; i++)
		events[i].ts = start;
	if (run->n_events) {
		lane->latest = events[run->n_events - 1].ts;
		lane->block_span = (uint64_t)lane->latest - start + 1;
	}
	g_queue_push_tail(&lane->runs, run);
}

static void job_decode(void *context, size_t index)
{
	const struct dat_merge *merge = context;
	const struct job *job = &g_array_index(merge->jobs, struct job, index);

	dat_run_decode(job->run, job->lane->source, job->lane->cpu, job->block);
	if (merge->inspect)
		merge->inspect(merge->inspect_context, job->run);
}

static void job_finish(void *context, size_t index)
{
	const struct job *job =
		&g_array_index(((struct dat_merge *)context)->jobs, struct job, index);

	lane_append(job->lane, job->run);
}

/* Runs that are used up stay intact until the next round takes them. */
static void lane_take_before(struct dat_merge *merge, struct lane *lane, int64_t time)
{
	for (struct dat_run *run; (run = g_queue_peek_head(&lane->runs));) {
		const struct dat_span rest = {run->events + lane->used,
					      run->events + run->n_events};
		const struct dat_span taken = {rest.begin, dat_span_seek(rest, time)};
		const struct dat_span wanted = dat_span_clip(taken, merge->from, merge->to);

		if (wanted.begin != wanted.end)
			g_array_append_val(merge->spans, wanted);
		lane->used = taken.end - run->events;
		if (taken.end != rest.end)
			break;
		g_ptr_array_add(merge->spare_runs, g_queue_pop_head(&lane->runs));
		lane->used = 0;
	}
}

static bool has_more(const struct dat_merge *merge)
{
	return merge->n_decoded < merge->n_blocks &&
	       (merge->inspect || horizon(merge) <= merge->to);
}

const GArray *dat_merge_next_unsorted(struct dat_merge *merge)
{
	g_array_set_size(merge->spans, 0);
	while (!merge->spans->len && has_more(merge)) {
		round_plan(merge);
		parallel_for(merge->jobs->len, job_decode, job_finish, merge);

		const int64_t complete = horizon(merge);

		array_for_each(struct lane, lane, merge->lanes)
			lane_take_before(merge, lane, complete);
	}
	return merge->spans->len ? merge->spans : NULL;
}

bool dat_merge_next(struct dat_merge *merge, struct dat_batch *batch)
{
	const GArray *spans = dat_merge_next_unsorted(merge);

	if (spans)
		*batch = dat_sorter_sort(merge->sorter, spans, merge->visitor);
	return spans;
}

double dat_merge_progress(const struct dat_merge *merge)
{
	return merge->n_blocks ? (double)merge->n_decoded / (double)merge->n_blocks : 1;
}
