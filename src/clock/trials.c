// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/trials.h"

#include "base/array.h"
#include "clock/rate.h"
#include "clock/select.h"
#include "clock/stretch.h"

/* A slice is this part of the shorter side, so an overlap of twice that holds a whole one. */
#define N_SLICES 8
/* Shorter overlaps lie at an end, where ever shorter slices are tried, down to this many gaps. */
#define MIN_SLICE_GAPS FULL_EVIDENCE
/* Such a slice is only tried within this many of its lengths from the guest's other end. */
#define END_SLICE_REACH 4

/*
 * Where the units differ, a trial takes the rate from its gap and silence. A long halt fills its
 * silence to within this factor; and only this many of the longest silences are tried.
 */
#define MAX_SILENCE_EXCESS 1.1
#define MAX_SILENCES 4096
/*
 * A slice in which the vCPU never halted gives no rate, and fits almost anywhere. So there a gap
 * must be at least this part of the one that FULL_EVIDENCE gaps of the thread are longer than,
 * unless it is long enough for any halt.
 */
#define MIN_HALT_SHARE 0.25
#define SURE_HALT 2e6

/* A shorter silence holds no halt. */
#define MIN_SILENCE 20e3
/* Passing over this many silences takes as long as one step of the tracker. */
#define SILENCES_PER_STEP 32

/* A trial that has met no conflict after this many gaps is followed in full. */
#define FIRST_STEPS 64
/* Enough to tell a clock that fits from one that nearly does. */
#define MAX_EVIDENCE 1024
/* More clocks than this that fit well mean that the traces repeat. */
#define MAX_CANDIDATES 64
/* A weak fit counts as one if it runs through this part of the shorter side. */
#define WEAK_FIT_SHARE 0.5

struct search {
	struct trials *trials;
	struct course course;
	double least_rate, most_rate, shortest_gap;
	GArray *silences; /* struct course_gap: those worth trying, by time */
	GArray *found;	  /* struct stretch: those of the candidates */
};

static bool is_over(const struct search *search)
{
	return *search->trials->budget < (long long)search->course.steps ||
	       search->found->len >= MAX_CANDIDATES;
}

static double host_length(const struct course *course)
{
	return course->ways[FORWARD].host_end + course->ways[BACKWARD].host_end;
}

/* The course's origin is the first event. */
static double guest_length(const struct course *course)
{
	return course->ways[FORWARD].guest_end;
}

static bool is_known(const struct search *search, const struct course_gap *gap,
		     const struct course_gap *silence)
{
	const double middle = (gap->begin + gap->end) / 2;

	array_for_each(struct stretch, stretch, search->found) {
		const double guest = fix_guest_time(stretch_fix_at(stretch, middle), middle);

		if (guest >= silence->begin && guest <= silence->end)
			return true;
	}
	return false;
}

static struct candidate candidate_of(const struct course *course, const struct stretch *stretch,
				     unsigned evidence)
{
	const struct fix *first = stretch_first(stretch), *last = stretch_last(stretch);
	const struct fix *centre = &stretch->centre;
	const double rate = (fix_middle(last) - fix_middle(first)) / (last->time - first->time);

	return (struct candidate){
		.host_time = clock_from_origin(course->origin.host, centre->time),
		.guest_time = clock_from_origin(course->origin.guest, fix_middle(centre)),
		.width = (centre->high - centre->low) / centre->slow,
		.rate = CLAMP(rate, centre->slow, centre->fast),
		.evidence = evidence,
	};
}

static void note_weak(struct search *search, const struct stretch *stretch, unsigned evidence)
{
	const struct course *course = &search->course;
	const double shorter =
		fmin(host_length(course), guest_length(course) / stretch->centre.fast);
	struct trials *trials = search->trials;

	trials->weak_evidence = MAX(trials->weak_evidence, evidence);
	trials->has_weak_fit |= isinf(stretch->conflict[FORWARD]) &&
				isinf(stretch->conflict[BACKWARD]) &&
				stretch_last(stretch)->time - stretch_first(stretch)->time >
					WEAK_FIT_SHARE * shorter;
}

static void follow(struct search *search, struct fix start)
{
	struct track track = {.fix = start, .wander = MAX_WANDER};
	struct stretch stretch;

	if (!stretch_follow(&stretch, &search->course, &track))
		return;

	const unsigned evidence = stretch_evidence(&stretch, &search->course, MAX_EVIDENCE);

	if (evidence < FULL_EVIDENCE) {
		note_weak(search, &stretch, evidence);
		stretch_clear(&stretch);
		return;
	}

	const struct candidate candidate = candidate_of(&search->course, &stretch, evidence);

	g_array_append_val(search->trials->candidates, candidate);
	g_array_append_val(search->found, stretch);
}

static void try_silence(struct search *search, const struct course_gap *gap,
			const struct course_gap *silence)
{
	const double length = gap->end - gap->begin;
	const double filling_rate = (silence->end - silence->begin) / length;
	const double least = search->trials->units_differ ? filling_rate / MAX_SILENCE_EXCESS : 0;
	const double slow = MAX(search->least_rate, least) * (1 - MAX_WANDER);
	const double fast = MIN(search->most_rate, filling_rate) * (1 + MAX_WANDER);

	if (!(slow <= fast) || slow > filling_rate || is_known(search, gap, silence))
		return;

	const struct fix start = {gap->begin, silence->begin, silence->end - slow * length, slow,
				  fast};
	struct track ahead = {.fix = start, .wander = MAX_WANDER, .max_steps = FIRST_STEPS};
	struct track back = ahead;

	track_run(&ahead, &search->course, FORWARD);
	if (ahead.conflict && ahead.bites < MIN_BITES)
		return;
	/* Start a little earlier, as the overlap may end right after this gap. */
	back.fix.slow = ahead.fix.slow;
	back.fix.fast = ahead.fix.fast;
	track_run(&back, &search->course, BACKWARD);
	follow(search, back.conflict ? start : back.fix);
}

/* Tries the longest of the gaps [first, end) in the silences that reach into [from, to]. */
static void try_slice(struct search *search, size_t first, size_t end, double from, double to)
{
	const struct course_gap *gaps = search->course.ways[FORWARD].gaps, *longest = &gaps[first];

	for (size_t i = first; i < end; i++)
		if (gaps[i].end - gaps[i].begin > longest->end - longest->begin)
			longest = &gaps[i];

	if (longest->end - longest->begin < search->shortest_gap)
		return;

	const double needed =
		(longest->end - longest->begin) * search->least_rate * (1 - MAX_WANDER);

	array_for_each(struct course_gap, silence, search->silences) {
		if (silence->end - silence->begin < needed || silence->end < from ||
		    silence->begin > to)
			continue;
		if (is_over(search))
			break;
		try_silence(search, longest, silence);
	}
	*search->trials->budget -= (long long)search->course.steps;
	search->course.steps = 0;
}

static void try_ends(struct search *search, double longest)
{
	const struct course *course = &search->course;
	const struct course_gap *gaps = course->ways[FORWARD].gaps;
	const size_t n = course->n_gaps;

	for (int halvings = 0; halvings <= ilogb(longest); halvings++) {
		const double length = ldexp(longest, -halvings);
		const size_t head = course_seek(course, FORWARD, gaps[0].begin + length);
		const size_t tail = course_seek(course, FORWARD, gaps[n - 1].begin - length);
		const double reach = END_SLICE_REACH * length * search->most_rate;

		if (head >= MIN_SLICE_GAPS)
			try_slice(search, 0, head, guest_length(course) - reach, INFINITY);
		if (n - tail >= MIN_SLICE_GAPS)
			try_slice(search, tail, n, -INFINITY, reach);
	}
}

static void try_slices(struct search *search)
{
	const struct course *course = &search->course;
	const struct course_gap *gaps = course->ways[FORWARD].gaps;
	const double length =
		fmin(host_length(course), guest_length(course) / search->most_rate) / N_SLICES;

	for (size_t first = 0, end; first < course->n_gaps && !is_over(search); first = end) {
		end = course_seek(course, FORWARD, just_after(gaps[first].begin + length));
		end = MAX(end, first + 1);
		try_slice(search, first, end, -INFINITY, INFINITY);
		*search->trials->budget -= search->silences->len / SILENCES_PER_STEP;
	}
	try_ends(search, length);
}

/* The length below which a silence is not worth a trial. */
static double shortest_silence(const struct search *search)
{
	const struct clock_events events = search->trials->lane.events;
	const size_t n = events.n - 1;

	if (!search->trials->units_differ || n <= MAX_SILENCES)
		return MIN_SILENCE;

	g_autofree double *lengths = g_new(double, n);

	for (size_t i = 0; i < n; i++)
		lengths[i] = (double)(events.at[i + 1] - events.at[i]);
	return fmax(MIN_SILENCE, clock_select(lengths, n, n - MAX_SILENCES));
}

static double shortest_gap(const struct search *search)
{
	const struct course *course = &search->course;
	const struct course_gap *gaps = course->ways[FORWARD].gaps;
	const size_t n = course->n_gaps;

	if (!search->trials->units_differ)
		return 1;

	g_autofree double *lengths = g_new(double, n);

	for (size_t i = 0; i < n; i++)
		lengths[i] = gaps[i].end - gaps[i].begin;

	const double long_halt = clock_select(lengths, n, n - MIN(n, FULL_EVIDENCE));

	return CLAMP(MIN_HALT_SHARE * long_halt, 1, SURE_HALT);
}

static GArray *list_silences(const struct search *search)
{
	const struct clock_events events = search->trials->lane.events;
	const double shortest = shortest_silence(search);
	GArray *silences = g_array_new(FALSE, FALSE, sizeof(struct course_gap));

	for (size_t i = 1; i < events.n; i++) {
		const struct course_gap silence = {(double)(events.at[i - 1] - events.at[0]),
						   (double)(events.at[i] - events.at[0]), 0};

		if (silence.end - silence.begin >= shortest)
			g_array_append_val(silences, silence);
	}
	return silences;
}

void trials_run(struct trials *trials)
{
	const struct lane *lane = &trials->lane;
	struct search search = {
		.trials = trials,
		.least_rate = trials->units_differ ? 1 / MAX_UNIT_RATIO : 1 - MAX_DRIFT,
		.most_rate = trials->units_differ ? MAX_UNIT_RATIO : 1 + MAX_DRIFT,
		.found = g_array_new(FALSE, FALSE, sizeof(struct stretch)),
	};

	trials->candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
	search.silences = list_silences(&search);
	course_init(&search.course, lane, 1, true);
	search.shortest_gap = shortest_gap(&search);
	try_slices(&search);
	if (search.found->len >= MAX_CANDIDATES)
		trials->weak_evidence = MAX_EVIDENCE;
	array_for_each(struct stretch, stretch, search.found)
		stretch_clear(stretch);
	g_array_unref(search.found);
	g_array_unref(search.silences);
	course_clear(&search.course);
}
