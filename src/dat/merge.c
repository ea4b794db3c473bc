// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Each round decodes, in parallel, the blocks that are expected to come next in time. All events
 * before the horizon, the earliest time that some CPU has been read up to, are then complete, and
 * are sorted into a batch. The others wait for a later round.
 */
#include "dat/merge.h"

#include "base/array.h"
#include "base/parallel.h"
#include "base/vector.h"
#include "dat/seek.h"

/* A round is large enough to keep all threads busy, and small enough to stay in the cache. */
#define ROUND_BYTES_PER_THREAD (2 << 20)
/* New memory costs more than decoding into it, so a small file is still read in several. */
#define MIN_ROUNDS 8
#define MIN_ROUND_BYTES_PER_THREAD (256 << 10)

/* One CPU of one source. */
struct lane {
	const struct dat_source *source;
	struct dat_cpu *cpu;
	uint32_t next_block;
	int64_t latest;	     /* time of the last event decoded; INT64_MIN before the first */
	uint64_t block_span; /* how much time a block is expected to cover */
	GQueue runs;	     /* decoded, and not yet used up */
	bool is_losing;
	int64_t lost_from;
	size_t used; /* events of the first run that have been passed on */
};

struct job {
	struct lane *lane;
	uint32_t block;
	struct dat_run *run;
};

struct dat_merge {
	GArray *lanes, *jobs, *spans;
	GPtrArray *spare_runs, *used_runs;
	struct dat_sorter *sorter;
	uint64_t round_bytes;
	size_t n_blocks, n_decoded, n_events;
	int64_t from, to;
	GArray *observers, *losses;
	bool reads_all, has_begun, digests, is_undigested;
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
	merge->observers = g_array_new(FALSE, FALSE, sizeof(struct dat_observer));
	merge->losses = g_array_new(FALSE, FALSE, sizeof(struct dat_loss));
	merge->spare_runs = g_ptr_array_new_with_free_func(run_free);
	merge->used_runs = g_ptr_array_new_with_free_func(run_free);
	merge->sorter = dat_sorter_new();
	dat_merge_set_range(merge, INT64_MIN, INT64_MAX);
	for (size_t i = 0; i < n_sources; i++)
		array_for_each(struct dat_cpu, cpu, sources[i].buffer->cpus) {
			const struct lane lane = {
				.source = &sources[i], .cpu = cpu, .latest = INT64_MIN};

			g_array_append_val(merge->lanes, lane);
		}

	parallel_for(merge->lanes->len, lane_index, NULL, merge);

	uint64_t bytes = 0;

	array_for_each(struct lane, lane, merge->lanes) {
		merge->n_blocks += lane->cpu->blocks->len;
		array_for_each(const struct dat_block, block, lane->cpu->blocks)
			bytes += block->size;
	}
	merge->round_bytes =
		parallel_threads() * CLAMP(bytes / MIN_ROUNDS / parallel_threads(),
					   MIN_ROUND_BYTES_PER_THREAD, ROUND_BYTES_PER_THREAD);
	return merge;
}

void dat_merge_free(struct dat_merge *merge)
{
	array_for_each(struct lane, lane, merge->lanes)
		g_queue_clear_full(&lane->runs, run_free);
	g_array_unref(merge->lanes);
	g_array_unref(merge->jobs);
	g_array_unref(merge->spans);
	g_array_unref(merge->observers);
	g_array_unref(merge->losses);
	g_ptr_array_unref(merge->spare_runs);
	g_ptr_array_unref(merge->used_runs);
	dat_sorter_free(merge->sorter);
	g_free(merge);
}

void dat_merge_set_range(struct dat_merge *merge, int64_t from, int64_t to)
{
	merge->from = from;
	merge->to = to;
}

void dat_merge_add_observer(struct dat_merge *merge, const struct dat_observer *observer)
{
	g_array_append_vals(merge->observers, observer, 1);
	merge->digests |= observer->digest != NULL;
	merge->reads_all |= (observer->inspect || observer->follow) && !observer->needs_only_range;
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

int64_t dat_merge_horizon(const struct dat_merge *merge)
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
	int64_t target = dat_merge_horizon(merge);

	for (int64_t step = INT64_C(1) << 61; step && target != INT64_MIN; step /= 2)
		if (target <= CLOCK_TIME_LIMIT && round_fits(merge, target + step))
			target += step;

	if (!merge->reads_all)
		target = MIN(target, merge->to);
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

		if (first_timed != all.end)
			start = first_timed->ts;
	}
	if (run->n_events > run->n_marks && events[run->n_events - 1].ts < start)
		lane->cpu->leaps_back = true;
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
	dat_observers_call(merge->observers, inspect, job->run);
}

static void loss_end(struct dat_merge *merge, struct lane *lane, int64_t until)
{
	const struct dat_loss loss = {lane->cpu->id, lane->lost_from, until};
	const struct dat_loss *losses = (const struct dat_loss *)merge->losses->data;

	g_array_insert_val(merge->losses,
			   PARTITION_POINT(i, 0, merge->losses->len, losses[i].from <= loss.from),
			   loss);
	lane->is_losing = false;
}

/* A mark for damage has the time of the event before it, so such a loss can outlast its block. */
static void losses_find(struct dat_merge *merge, struct lane *lane, const struct dat_run *run,
			int64_t previous, bool is_last)
{
	for (size_t i = 0; i < run->n_events && (run->n_marks || lane->is_losing); i++) {
		const struct dat_event *event = &run->events[i];
		const bool is_mark = event->id == DAT_EVENT_LOST;

		if (is_mark && !lane->is_losing) {
			lane->is_losing = true;
			lane->lost_from = previous;
		}
		if (lane->is_losing &&
		    (!is_mark || (i + 1 == run->n_events && event->ts > previous)))
			loss_end(merge, lane, event->ts);
		previous = event->ts;
	}
	if (is_last && lane->is_losing)
		loss_end(merge, lane, INT64_MAX);
}

static void job_finish(void *context, size_t index)
{
	struct dat_merge *merge = context;
	const struct job *job = &g_array_index(merge->jobs, struct job, index);
	struct lane *lane = job->lane;
	const int64_t previous = lane->latest;

	merge->n_events += job->run->n_events;
	lane_append(lane, job->run);
	losses_find(merge, lane, job->run, previous, job->block + 1 == lane->cpu->blocks->len);
	/* Damage before a CPU's first event has no time to be marked at. */
	if (lane->latest == INT64_MIN)
		job->run->n_events = 0;
	dat_observers_call(merge->observers, follow, job->run);
}

/* Runs that are used up stay intact until a round takes them from among the spare ones. */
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
		g_ptr_array_add(merge->digests ? merge->used_runs : merge->spare_runs,
				g_queue_pop_head(&lane->runs));
		lane->used = 0;
	}
}

static bool has_more(const struct dat_merge *merge)
{
	return merge->n_decoded < merge->n_blocks &&
	       (merge->reads_all || dat_merge_horizon(merge) <= merge->to);
}

static void lane_seek(void *context, size_t index)
{
	const struct dat_merge *merge = context;
	struct lane *lane = &g_array_index(merge->lanes, struct lane, index);

	lane->next_block = dat_cpu_seek(lane->source, lane->cpu, merge->from);
}

static void begin(struct dat_merge *merge)
{
	merge->has_begun = true;
	if (merge->reads_all || merge->from == INT64_MIN)
		return;
	parallel_for(merge->lanes->len, lane_seek, NULL, merge);
	array_for_each(const struct lane, lane, merge->lanes)
		merge->n_blocks -= lane->next_block;
}

static void digest(struct dat_merge *merge)
{
	if (merge->is_undigested)
		dat_observers_call(merge->observers, digest);
	merge->is_undigested = false;
	while (merge->used_runs->len)
		g_ptr_array_add(
			merge->spare_runs,
			g_ptr_array_steal_index_fast(merge->used_runs, merge->used_runs->len - 1));
}

const GArray *dat_merge_next_unsorted(struct dat_merge *merge)
{
	if (!merge->has_begun)
		begin(merge);
	g_array_set_size(merge->spans, 0);
	while (!merge->spans->len && has_more(merge)) {
		round_plan(merge);

		struct parallel_loop *decoding =
			parallel_begin(merge->jobs->len, job_decode, merge);

		digest(merge);
		parallel_finish(decoding, job_finish);

		const int64_t complete = dat_merge_horizon(merge);

		array_for_each(struct lane, lane, merge->lanes)
			lane_take_before(merge, lane, complete);
	}
	if (!merge->spans->len) {
		digest(merge);
		return NULL;
	}
	merge->is_undigested = true;
	dat_observers_call(merge->observers, take, merge->spans);
	return merge->spans;
}

const GArray *dat_merge_losses(const struct dat_merge *merge)
{
	return merge->losses;
}

bool dat_merge_next(struct dat_merge *merge, struct dat_batch *batch)
{
	const GArray *spans = dat_merge_next_unsorted(merge);

	if (spans)
		*batch = dat_sorter_sort(merge->sorter, spans, merge->observers);
	return spans;
}

double dat_merge_progress(const struct dat_merge *merge)
{
	return merge->n_blocks ? (double)merge->n_decoded / (double)merge->n_blocks : 1;
}

size_t dat_merge_expected_events(const struct dat_merge *merge)
{
	return merge->to == INT64_MAX
		       ? (size_t)((double)merge->n_events / dat_merge_progress(merge))
		       : 0;
}
