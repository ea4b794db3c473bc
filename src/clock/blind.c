// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/array.h"
#include "base/parallel.h"
#include "clock/group.h"
#include "clock/knots.h"
#include "clock/mapping.h"
#include "clock/rate.h"
#include "clock/trials.h"

/* The guest CPUs that are searched for, the busiest first, until one is found. */
#define MAX_CPUS_TRIED 4

/* The tracker steps that one search may take: this many, and so many for each gap and event. */
#define BASE_BUDGET 20000000
#define BUDGET_PER_ITEM 8

/*
 * Where traces nearly repeat, decoys can miss the period, and wrong clocks then have evidence too;
 * but there are many of them. So the winner needs this many times the evidence of any other.
 */
#define WINNING_FACTOR 4

struct search {
	const struct clock_sides *sides;
	size_t cpu;
	struct trials *trials; /* by thread */
	size_t best_thread;
	const struct candidate *best;
};

static bool has_enough(size_t n_gaps_or_events)
{
	return n_gaps_or_events >= FULL_EVIDENCE;
}

static void search_thread(void *context, size_t thread)
{
	struct trials *trials = (struct trials *)context + thread;

	if (has_enough(trials->lane.gaps.n))
		trials_run(trials);
	else
		trials->candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
}

static void find_best(struct search *search)
{
	for (size_t thread = 0; thread < search->sides->n_threads; thread++) {
		array_for_each(struct candidate, candidate, search->trials[thread].candidates) {
			if (!search->best || candidate->evidence > search->best->evidence) {
				search->best = candidate;
				search->best_thread = thread;
			}
		}
	}
}

static bool is_rival(const struct search *search, unsigned evidence)
{
	return evidence * WINNING_FACTOR > search->best->evidence;
}

/* The best candidate, and any beyond doubt that may be the same clock after a step. */
static struct clock_table rough_prior(const struct search *search,
				      const struct scaled_sides *scaled)
{
	GArray *samples = knots_new();

	array_for_each(struct candidate, candidate,
		       search->trials[search->best_thread].candidates) {
		const int64_t time = scaled_time(scaled, candidate->guest_time);
		const struct clock_sample sample = {
			time, clock_saturate(candidate->host_time - time), 1, 0};

		if (candidate == search->best ||
		    candidate->evidence >= WINNING_FACTOR * FULL_EVIDENCE)
			g_array_append_val(samples, sample);
	}

	struct clock_table prior = knots_to_table(samples);

	clock_table_normalize(&prior);
	return prior;
}

static bool lies_on(const struct candidate *candidate, const struct scaled_sides *scaled,
		    struct clock_table *clock)
{
	int64_t time = scaled_time(scaled, candidate->guest_time);

	knots_apply(clock, &time, 1);
	return fabs((double)(time - candidate->host_time)) <= candidate->width + CLOSE_REACH;
}

static enum clock_align_status judge_rivals(const struct search *search,
					    const struct scaled_sides *scaled,
					    struct clock_table *clock)
{
	enum clock_align_status status = CLOCK_ALIGN_OK;

	for (size_t thread = 0; thread < search->sides->n_threads; thread++) {
		const struct trials *trials = &search->trials[thread];

		if (is_rival(search, trials->weak_evidence))
			status = has_enough(trials->weak_evidence) ? CLOCK_ALIGN_AMBIGUOUS
								   : MAX(status, CLOCK_ALIGN_WEAK);
		array_for_each(struct candidate, candidate, trials->candidates)
			if (is_rival(search, candidate->evidence) &&
			    (thread != search->best_thread || !lies_on(candidate, scaled, clock)))
				status = CLOCK_ALIGN_AMBIGUOUS;
	}
	return status;
}

static enum clock_align_status accept_best(const struct search *search,
					   struct clock_alignment *alignment)
{
	struct scaled_sides scaled;
	struct clock_table clock = {0};

	scaled_sides_init(&scaled, search->sides, search->best->rate);

	const struct clock_table prior = rough_prior(search, &scaled);
	const enum clock_align_status status =
		mapping_pair_fits(&scaled.sides, search->cpu, search->best_thread, &prior, &clock)
			? judge_rivals(search, &scaled, &clock)
			: CLOCK_ALIGN_NO_FIT;

	if (status == CLOCK_ALIGN_OK) {
		mapping_start(alignment, scaled.sides.n_cpus, scaled.rate, clock);
		alignment->threads[search->cpu] = (int)search->best_thread;
		mapping_finish(alignment, &scaled.sides);
	} else {
		g_free(clock.samples);
	}
	g_free(prior.samples);
	scaled_sides_clear(&scaled);
	return status;
}

static enum clock_align_status search_cpu(const struct clock_sides *sides, size_t cpu,
					  bool units_differ, long long base_budget,
					  struct clock_alignment *alignment)
{
	g_autofree struct trials *trials = g_new(struct trials, sides->n_threads);
	struct search search = {.sides = sides, .cpu = cpu, .trials = trials};
	enum clock_align_status status = CLOCK_ALIGN_TOO_FEW;
	atomic_llong budget = base_budget;

	for (size_t i = 0; i < sides->n_threads; i++) {
		trials[i] = (struct trials){.lane = {sides->threads[i], sides->cpus[cpu]},
					    .units_differ = units_differ,
					    .budget = &budget};
		budget += BUDGET_PER_ITEM * (long long)(sides->threads[i].n + sides->cpus[cpu].n);
	}
	parallel_for(sides->n_threads, search_thread, NULL, trials);
	find_best(&search);
	for (size_t i = 0; i < sides->n_threads; i++)
		if (has_enough(sides->threads[i].n))
			status = MAX(status, trials[i].has_weak_fit ? CLOCK_ALIGN_WEAK
								    : CLOCK_ALIGN_NO_FIT);
	/* What was not tried might have fitted as well. */
	if (budget < 0)
		status = CLOCK_ALIGN_GAVE_UP;
	else if (search.best)
		status = accept_best(&search, alignment);
	for (size_t i = 0; i < sides->n_threads; i++)
		g_array_unref(trials[i].candidates);
	return status;
}

static int compare_busy(const void *left, const void *right, void *cpus)
{
	const size_t a = *(const size_t *)left, b = *(const size_t *)right;
	const struct clock_events *events = cpus;

	return events[a].n != events[b].n ? COMPARE(events[b].n, events[a].n) : COMPARE(a, b);
}

void clock_align_blind_within(const struct clock_sides *sides, long long base_budget,
			      struct clock_alignment *alignment)
{
	g_autoptr(GArray) cpus = g_array_new(FALSE, FALSE, sizeof(size_t));
	enum clock_align_status refusal = CLOCK_ALIGN_TOO_FEW;

	for (size_t cpu = 0; cpu < sides->n_cpus; cpu++)
		if (has_enough(sides->cpus[cpu].n))
			g_array_append_val(cpus, cpu);
	g_array_sort_with_data(cpus, compare_busy, (void *)sides->cpus);
	g_array_set_size(cpus, MIN(cpus->len, MAX_CPUS_TRIED));
	array_for_each(size_t, cpu, cpus) {
		for (int units_differ = 0; units_differ <= sides->units_may_differ;
		     units_differ++) {
			const enum clock_align_status status =
				search_cpu(sides, *cpu, units_differ, base_budget, alignment);

			if (status == CLOCK_ALIGN_OK)
				return;
			refusal = MAX(refusal, status);
			/* Freeing the rate as well would only add to the clocks that fit. */
			if (status >= CLOCK_ALIGN_GAVE_UP)
				break;
		}
	}
	*alignment = (struct clock_alignment){.status = refusal};
}

void clock_align_blind(const struct clock_sides *sides, struct clock_alignment *alignment)
{
	clock_align_blind_within(sides, BASE_BUDGET, alignment);
}
