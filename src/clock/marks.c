// SPDX-License-Identifier: LGPL-2.1-or-later
/* The guest logs a mark after the entry that follows the host's, so each pair is a floor. */
#include "base/array.h"
#include "clock/check.h"
#include "clock/floors.h"
#include "clock/knots.h"
#include "clock/mapping.h"
#include "clock/rate.h"
#include "clock/tracker.h"

/* A key that both sides have equally often is paired in order, unless it is commoner than this. */
#define MAX_REPEATS 8
/* This many pairs, and half of all, must lie on one line. */
#define MIN_PAIRS 30

/* A CPU and a thread belong together if they share this many pairs, and most of each one's. */
#define MIN_VOTES 5
#define VOTE_MAJORITY 0.75

/* No entry and exit take longer than this together, even under emulation. */
#define MAX_LIFT 100000
/* Lifts are tried in steps of this time, or of this part of the lift. */
#define MIN_LIFT_STEP 100
#define LIFT_STEP_SHARE 4

/* Keys can agree in files that do not, so no more than this part of the events may be in gaps. */
#define MAX_OUTSIDE 0.01

static int compare_marks(const void *left, const void *right)
{
	const struct clock_mark *a = left, *b = right;

	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->time, b->time);
}

static int compare_pairs(const void *left, const void *right)
{
	return COMPARE(((const struct pair *)left)->guest, ((const struct pair *)right)->guest);
}

static GArray *sort_marks(struct clock_marks marks, size_t n_owners)
{
	GArray *sorted = g_array_sized_new(FALSE, FALSE, sizeof(*marks.at), marks.n);

	for (size_t i = 0; i < marks.n; i++)
		if (marks.at[i].owner < n_owners)
			g_array_append_val(sorted, marks.at[i]);
	g_array_sort(sorted, compare_marks);
	return sorted;
}

/* Moves `index` past all marks up to `key`, and returns how many of them have it. */
static guint pass_key(const GArray *marks, guint *index, uint64_t key)
{
	guint count = 0;

	for (; *index < marks->len && g_array_index(marks, struct clock_mark, *index).key <= key;
	     ++*index)
		count += g_array_index(marks, struct clock_mark, *index).key == key;
	return count;
}

static struct pair pair_of(const struct clock_sides *sides, const struct clock_mark *host,
			   const struct clock_mark *guest)
{
	const struct clock_gaps gap =
		clock_gaps_within(sides->threads[host->owner], host->time, host->time + 1);

	return (struct pair){gap.n ? gap.at->entry : host->time, guest->time, host->owner,
			     guest->owner};
}

/* By guest time. */
static GArray *find_pairs(const struct clock_sides *sides, struct clock_marks host_marks,
			  struct clock_marks guest_marks)
{
	g_autoptr(GArray) host = sort_marks(host_marks, sides->n_threads);
	g_autoptr(GArray) guest = sort_marks(guest_marks, sides->n_cpus);
	GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct pair));

	for (guint in_host = 0, in_guest = 0; in_guest < guest->len;) {
		const uint64_t key = g_array_index(guest, struct clock_mark, in_guest).key;
		const guint count = pass_key(guest, &in_guest, key);

		if (pass_key(host, &in_host, key) != count || count > MAX_REPEATS)
			continue;
		for (guint back = count; back; back--) {
			const struct pair pair = pair_of(
				sides, &g_array_index(host, struct clock_mark, in_host - back),
				&g_array_index(guest, struct clock_mark, in_guest - back));

			g_array_append_val(pairs, pair);
		}
	}
	g_array_sort(pairs, compare_pairs);
	return pairs;
}

/* Maps the CPUs, and keeps only the pairs that agree with the map. */
static void keep_mapped(GArray *pairs, const struct clock_sides *sides, int *threads)
{
	g_autofree size_t *votes = g_new0(size_t, sides->n_cpus * sides->n_threads);
	g_autofree size_t *by_cpu = g_new0(size_t, sides->n_cpus);
	g_autofree size_t *by_thread = g_new0(size_t, sides->n_threads);
	guint n_kept = 0;

	array_for_each(struct pair, pair, pairs) {
		votes[pair->cpu * sides->n_threads + pair->thread]++;
		by_cpu[pair->cpu]++;
		by_thread[pair->thread]++;
	}
	array_for_each(struct pair, pair, pairs) {
		const size_t count = votes[pair->cpu * sides->n_threads + pair->thread];

		if (count < MIN_VOTES ||
		    (double)count <
			    VOTE_MAJORITY * (double)MAX(by_cpu[pair->cpu], by_thread[pair->thread]))
			continue;
		threads[pair->cpu] = (int)pair->thread;
		g_array_index(pairs, struct pair, n_kept++) = *pair;
	}
	g_array_set_size(pairs, n_kept);
}

/* The mapped CPUs' events between the prior's ends, on the host's clock: an array for each CPU. */
static GPtrArray *place_events(const struct clock_sides *sides, struct clock_alignment *alignment)
{
	GPtrArray *placed = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	struct clock_table *prior = &alignment->prior;

	for (size_t cpu = 0; cpu < sides->n_cpus; cpu++) {
		const struct clock_events events =
			clock_events_within(sides->cpus[cpu], prior->samples->time,
					    prior->samples[prior->n_samples - 1].time);
		GArray *times = g_array_new(FALSE, FALSE, sizeof(int64_t));

		if (alignment->threads[cpu] != CLOCK_UNMAPPED)
			g_array_append_vals(times, events.at, events.n);
		knots_apply(prior, (int64_t *)times->data, times->len);
		g_ptr_array_add(placed, times);
	}
	return placed;
}

/* Moves the placed events later, and returns the part of them that then lies in gaps. */
static double move_events(GPtrArray *placed, int64_t by, const struct clock_sides *sides,
			  const int *threads)
{
	size_t n_checked = 0, n_outside = 0;

	for (size_t cpu = 0; cpu < sides->n_cpus; cpu++) {
		const GArray *times = placed->pdata[cpu];

		if (!times->len)
			continue;
		array_for_each(int64_t, time, times)
			*time += by;
		n_checked += times->len;
		n_outside +=
			clock_count_outside(sides->threads[threads[cpu]], (int64_t *)times->data,
					    times->len, sizeof(int64_t), NULL, 0);
	}
	return n_checked ? (double)n_outside / (double)n_checked : 0;
}

/*
 * The floors leave the clock early by the latency of an entry. Lifts it to the middle of the range
 * in which the fewest events lie in gaps. False if even those are too many.
 */
static bool centre_prior(const struct clock_sides *sides, struct clock_alignment *alignment)
{
	g_autoptr(GPtrArray) placed = place_events(sides, alignment);
	const struct clock_table floors = alignment->prior;
	GArray *knots = knots_new();
	double fewest = INFINITY;
	int64_t lowest = 0, highest = 0;

	for (int64_t lift = 0; lift <= MAX_LIFT;
	     lift += MAX(MIN_LIFT_STEP, lift / LIFT_STEP_SHARE)) {
		const double outside =
			move_events(placed, lift - highest, sides, alignment->threads);

		if (outside > fewest)
			break;
		if (outside < fewest)
			lowest = lift;
		fewest = outside;
		highest = lift;
	}
	for (size_t i = 0; i < floors.n_samples; i++)
		knots_add(knots, floors.samples[i].time,
			  clock_saturate(floors.samples[i].offset + (lowest + highest) / 2));
	g_free(floors.samples);
	alignment->prior = knots_to_table(knots);
	return fewest <= MAX_OUTSIDE;
}

static enum clock_align_status fit_pairs(const struct scaled_sides *scaled, GArray *pairs,
					 struct clock_alignment *alignment)
{
	mapping_start(alignment, scaled->sides.n_cpus, scaled->rate, (struct clock_table){0});
	keep_mapped(pairs, &scaled->sides, alignment->threads);
	if (pairs->len < MIN_PAIRS)
		return CLOCK_ALIGN_AMBIGUOUS;
	array_for_each(struct pair, pair, pairs)
		pair->guest = scaled_time(scaled, pair->guest);
	alignment->prior = floors_clock(pairs);
	if (!centre_prior(&scaled->sides, alignment))
		return CLOCK_ALIGN_NO_FIT;
	mapping_finish(alignment, &scaled->sides);
	return CLOCK_ALIGN_OK;
}

void clock_align_marks(const struct clock_sides *sides, struct clock_marks host,
		       struct clock_marks guest, struct clock_alignment *alignment)
{
	g_autoptr(GArray) pairs = find_pairs(sides, host, guest);
	const guint n_found = pairs->len;
	const double most = sides->units_may_differ ? MAX_UNIT_RATIO : 1 + MAX_DRIFT + MAX_WANDER;
	struct scaled_sides scaled;

	*alignment = (struct clock_alignment){.status = MIN(host.n, guest.n) < MIN_PAIRS
								? CLOCK_ALIGN_TOO_FEW
								: CLOCK_ALIGN_NO_FIT};
	if (n_found < MIN_PAIRS)
		return;

	const double slope = floors_slope(pairs);

	if (slope > most || slope < 1 / most)
		return;
	floors_keep_on_line(pairs, slope);
	if (pairs->len < MAX(MIN_PAIRS, n_found / 2))
		return;
	scaled_sides_init(&scaled, sides, 1 / slope);

	const enum clock_align_status status = fit_pairs(&scaled, pairs, alignment);

	if (status != CLOCK_ALIGN_OK)
		clock_alignment_clear(alignment);
	alignment->status = status;
	scaled_sides_clear(&scaled);
}
