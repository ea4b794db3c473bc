// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/mapping.h"

#include "base/parallel.h"
#include "clock/group.h"

/* A pair may leave this many gaps unexplained, and one more for each so many that it explains. */
#define FREE_UNEXPLAINED 2
#define GAPS_PER_UNEXPLAINED 1000

/* Most pairs are wrong, and a right one locks on at once. */
#define MAX_FAILED_ATTEMPTS 64

static const struct demands first_pair = {PRIOR_REACH, FULL_EVIDENCE, MAX_FAILED_ATTEMPTS};
/* With the clock known, there are few ways to be wrong, and less evidence will do. */
static const struct demands further_pair = {CLOSE_REACH, FULL_EVIDENCE / 3, MAX_FAILED_ATTEMPTS};

/* Which of the unmapped CPUs fit which of the free threads. */
struct matrix {
	const struct clock_sides *sides;
	const struct clock_alignment *alignment;
	const struct demands *demands;
	bool *is_taken;		    /* by thread */
	struct clock_table *clocks; /* by CPU, then by thread; empty where they do not fit */
	enum clock_fit_status *statuses;
};

static enum clock_fit_status test_pair(const struct clock_sides *sides, size_t cpu, size_t thread,
				       const struct clock_table *prior,
				       const struct demands *demands, struct clock_table *fitted)
{
	const struct lane lane = {sides->threads[thread], sides->cpus[cpu]};
	struct group_fit fit;

	if (!lane.gaps.n || !lane.events.n)
		return CLOCK_FIT_NO_OVERLAP;
	group_fit(&fit, &lane, 1, prior, demands);

	const bool is_patchy =
		fit.n_unexplained > FREE_UNEXPLAINED + fit.n_covered / GAPS_PER_UNEXPLAINED;
	const enum clock_fit_status status = is_patchy ? CLOCK_FIT_CONFLICT : fit.status;

	if (status == CLOCK_FIT_VERIFIED)
		*fitted = (struct clock_table){g_steal_pointer(&fit.table.samples),
					       fit.table.n_samples};
	group_fit_clear(&fit);
	return status;
}

bool mapping_pair_fits(const struct clock_sides *sides, size_t cpu, size_t thread,
		       const struct clock_table *prior, struct clock_table *fitted)
{
	return test_pair(sides, cpu, thread, prior, &first_pair, fitted) == CLOCK_FIT_VERIFIED;
}

static void fill_cell(void *context, size_t cell)
{
	const struct matrix *matrix = context;
	const size_t cpu = cell / matrix->sides->n_threads,
		     thread = cell % matrix->sides->n_threads;

	matrix->statuses[cell] = CLOCK_FIT_NO_OVERLAP;
	if (matrix->alignment->threads[cpu] == CLOCK_UNMAPPED && !matrix->is_taken[thread])
		matrix->statuses[cell] =
			test_pair(matrix->sides, cpu, thread, &matrix->alignment->prior,
				  matrix->demands, &matrix->clocks[cell]);
}

static bool fits_alone(const struct matrix *matrix, size_t cpu, size_t thread)
{
	const size_t n_threads = matrix->sides->n_threads;
	size_t n_fits = 0;

	for (size_t i = 0; i < n_threads; i++)
		n_fits += matrix->statuses[cpu * n_threads + i] == CLOCK_FIT_VERIFIED;
	for (size_t i = 0; i < matrix->sides->n_cpus; i++)
		n_fits +=
			i != cpu && matrix->statuses[i * n_threads + thread] == CLOCK_FIT_VERIFIED;
	return n_fits == 1;
}

static enum clock_align_status refusal_for(enum clock_fit_status status)
{
	if (status == CLOCK_FIT_VERIFIED)
		return CLOCK_ALIGN_AMBIGUOUS;
	return status == CLOCK_FIT_WEAK ? CLOCK_ALIGN_WEAK : CLOCK_ALIGN_NO_FIT;
}

/* Says why, if it maps nothing. Unless NULL, `clock` gets that of the busiest CPU that it maps. */
static enum clock_align_status map_pairs(struct clock_alignment *alignment,
					 const struct clock_sides *sides,
					 const struct demands *demands, struct clock_table *clock)
{
	const size_t n_cells = sides->n_cpus * sides->n_threads;
	g_autofree bool *is_taken = g_new0(bool, sides->n_threads);
	g_autofree struct clock_table *clocks = g_new0(struct clock_table, n_cells);
	g_autofree enum clock_fit_status *statuses = g_new(enum clock_fit_status, n_cells);
	struct matrix matrix = {sides, alignment, demands, is_taken, clocks, statuses};
	enum clock_align_status refusal = CLOCK_ALIGN_TOO_FEW;
	size_t most_events = 0, busiest = 0;

	for (size_t cpu = 0; cpu < sides->n_cpus; cpu++)
		if (alignment->threads[cpu] != CLOCK_UNMAPPED)
			is_taken[alignment->threads[cpu]] = true;
	parallel_for(n_cells, fill_cell, NULL, &matrix);
	for (size_t cell = 0; cell < n_cells; cell++) {
		const size_t cpu = cell / sides->n_threads, thread = cell % sides->n_threads;

		refusal = MAX(refusal, refusal_for(statuses[cell]));
		if (statuses[cell] != CLOCK_FIT_VERIFIED || !fits_alone(&matrix, cpu, thread))
			continue;
		alignment->threads[cpu] = (int)thread;
		if (sides->cpus[cpu].n > most_events) {
			most_events = sides->cpus[cpu].n;
			busiest = cell;
		}
	}
	if (clock && most_events)
		*clock = (struct clock_table){g_steal_pointer(&clocks[busiest].samples),
					      clocks[busiest].n_samples};
	for (size_t cell = 0; cell < n_cells; cell++)
		g_free(clocks[cell].samples);
	return most_events ? CLOCK_ALIGN_OK : refusal;
}

void mapping_start(struct clock_alignment *alignment, size_t n_cpus, struct clock_rate rate,
		   struct clock_table prior)
{
	*alignment = (struct clock_alignment){CLOCK_ALIGN_OK, g_new(int, n_cpus), rate, prior};
	for (size_t cpu = 0; cpu < n_cpus; cpu++)
		alignment->threads[cpu] = CLOCK_UNMAPPED;
}

void mapping_finish(struct clock_alignment *alignment, const struct clock_sides *sides)
{
	map_pairs(alignment, sides, &further_pair, NULL);
}

void clock_align_near(const struct clock_sides *sides, const struct clock_table *prior,
		      struct clock_alignment *alignment)
{
	struct clock_table clock = {0};

	mapping_start(alignment, sides->n_cpus, (struct clock_rate){.ratio = 1}, *prior);

	const enum clock_align_status status = map_pairs(alignment, sides, &first_pair, &clock);

	alignment->prior = clock;
	if (status == CLOCK_ALIGN_OK)
		mapping_finish(alignment, sides);
	else
		clock_alignment_clear(alignment);
	alignment->status = status;
}

void clock_alignment_clear(struct clock_alignment *alignment)
{
	g_free(alignment->threads);
	g_free(alignment->prior.samples);
	*alignment = (struct clock_alignment){0};
}
