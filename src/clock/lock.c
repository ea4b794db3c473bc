// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/lock.h"

#include "base/array.h"

/* Once one stretch has full evidence, the files belong together, and the others need only this. */
#define FURTHER_EVIDENCE (FULL_EVIDENCE / 2)

/* The last stretch's offset, and those of the samples on either side. */
#define MAX_GUESSES 3

struct search {
	struct course *course;
	const struct clock_table *prior;
	struct demands demands;
	GArray *spans;
	size_t next_sample; /* the first after the guest time reached */
	unsigned best_evidence;
	size_t n_conflicts;
};

/* Host minus guest, as known at a guest time. */
struct guess {
	double guest, offset;
};

static void span_clear(void *span)
{
	stretch_clear(&((struct span *)span)->stretch);
}

GArray *spans_new(void)
{
	GArray *spans = g_array_new(FALSE, FALSE, sizeof(struct span));

	g_array_set_clear_func(spans, span_clear);
	return spans;
}

static const struct stretch *last_stretch(const struct search *search)
{
	const GArray *spans = search->spans;

	return spans->len ? &g_array_index(spans, struct span, spans->len - 1).stretch : NULL;
}

static struct guess sample_guess(const struct search *search, size_t index)
{
	const struct clock_sample *sample = &search->prior->samples[index];
	const struct origin origin = search->course->origin;

	return (struct guess){(double)(sample->time - origin.guest),
			      (double)((__int128)sample->offset + origin.guest - origin.host)};
}

static size_t list_guesses(const struct search *search, struct guess guesses[MAX_GUESSES])
{
	const struct stretch *stretch = last_stretch(search);
	size_t n = 0;

	if (stretch) {
		const struct fix *fix = stretch_last(stretch);

		guesses[n++] = (struct guess){fix_middle(fix), fix->time - fix_middle(fix)};
	}
	if (search->next_sample)
		guesses[n++] = sample_guess(search, search->next_sample - 1);
	if (search->next_sample < search->prior->n_samples)
		guesses[n++] = sample_guess(search, search->next_sample);
	return n;
}

static bool keep_if_evident(struct search *search, struct stretch *stretch)
{
	const unsigned evidence =
		stretch_evidence(stretch, search->course, search->demands.evidence);

	search->best_evidence = MAX(search->best_evidence, evidence);
	if (evidence < MIN(FURTHER_EVIDENCE, search->demands.evidence)) {
		stretch_clear(stretch);
		return false;
	}
	/* One that reaches back over the middle of an earlier one is the better account of it. */
	while (last_stretch(search) &&
	       last_stretch(search)->centre.time >= stretch_first(stretch)->time)
		g_array_set_size(search->spans, search->spans->len - 1);
	g_array_append_vals(search->spans, &(struct span){.stretch = *stretch}, 1);
	return true;
}

/* The guest time from which a guess looks only at gaps after a host time. */
static double past(struct guess guess, double time)
{
	return just_after(time) - guess.offset;
}

/* A guess that is off can find a stretch that lies behind, and must not find it again and again. */
static double after_stretch(const struct stretch *stretch, struct guess guess, double first_gap)
{
	const struct fix *last = stretch_last(stretch);

	return fix_middle(last) >= past(guess, first_gap)
		       ? fix_middle(last)
		       : past(guess, fmax(first_gap, last->time));
}

/* Tries to lock on at a guest time. Returns the guest time at which to go on. */
static double attempt(struct search *search, double guest)
{
	struct course *course = search->course;
	const double next_sample = search->next_sample < search->prior->n_samples
					   ? sample_guess(search, search->next_sample).guest
					   : INFINITY;
	struct guess guesses[MAX_GUESSES];
	const size_t n_guesses = list_guesses(search, guesses);
	double resume = INFINITY;

	for (size_t i = 0; i < n_guesses; i++) {
		const double time = guest + guesses[i].offset;
		const double reach =
			search->demands.reach + MAX_DRIFT * fabs(guest - guesses[i].guest);
		const size_t index = course_seek(course, FORWARD, time);
		struct track track = {
			.fix = {time, guest - reach, guest + reach, 1 - MAX_DRIFT - MAX_WANDER,
				1 + MAX_DRIFT + MAX_WANDER},
			.wander = MAX_WANDER,
		};
		struct stretch stretch;

		/* With no gap before the next sample, that sample is the better start. */
		if (index == course->n_gaps ||
		    course->ways[FORWARD].gaps[index].begin - guesses[i].offset > next_sample)
			continue;

		const double first_gap = course->ways[FORWARD].gaps[index].begin;

		if (stretch_follow(&stretch, course, &track) && keep_if_evident(search, &stretch))
			return after_stretch(&stretch, guesses[i], first_gap);
		search->n_conflicts += track.conflict;
		resume = fmin(resume, track.conflict
					      ? past(guesses[i], fmax(first_gap, track.fix.time))
					      : course->ways[FORWARD].guest_end);
	}
	return isinf(resume) ? next_sample : resume;
}

/*
 * A run goes on past a step until a gap happens not to fit. So the step lies between the conflicts
 * that the runs from its two sides meet, and neither run is to be trusted there.
 */
static void part_at_step(struct span *before, struct span *after, double reach)
{
	const struct fix *last = stretch_last(&before->stretch),
			 *first = stretch_first(&after->stretch);

	/* A clock that leapt far ahead left a silence, which a run crosses with no conflict. */
	if (fix_middle(first) - fix_guest_time(last, first->time) > reach)
		return;
	if (isfinite(after->stretch.conflict[BACKWARD]))
		before->to = fmin(before->to, after->stretch.conflict[BACKWARD]);
	if (isfinite(before->stretch.conflict[FORWARD]))
		after->from = fmax(after->from, before->stretch.conflict[FORWARD]);
}

static void set_limits(const struct course *course, GArray *spans, double reach)
{
	const struct course_way *ahead = &course->ways[FORWARD], *behind = &course->ways[BACKWARD];

	for (guint i = 0; i < spans->len; i++) {
		struct span *span = &g_array_index(spans, struct span, i);
		const struct fix *first = stretch_first(&span->stretch);
		const struct fix *last = stretch_last(&span->stretch);

		span->from = first->time;
		span->to = last->time;
		if (!i && isinf(span->stretch.conflict[BACKWARD]))
			span->from = fmax(-behind->host_end,
					  first->time - (first->high + behind->guest_end));
		if (i + 1 == spans->len && isinf(span->stretch.conflict[FORWARD]))
			span->to = fmin(ahead->host_end, last->time + ahead->guest_end - last->low);
		if (i) {
			part_at_step(span - 1, span, reach);
			span->from = fmax(span->from, span[-1].to);
		}
	}
	for (guint i = spans->len; i--;) {
		const struct span *span = &g_array_index(spans, struct span, i);

		if (stretch_fix_at(&span->stretch, span->to)->time <= span->from ||
		    span->to <= span->from)
			g_array_remove_index(spans, i);
	}
}

enum clock_fit_status lock_on(struct course *course, const struct clock_table *prior,
			      struct demands demands, GArray *spans)
{
	struct search search = {
		.course = course, .prior = prior, .demands = demands, .spans = spans};

	for (double guest = -course->ways[BACKWARD].guest_end;
	     guest < course->ways[FORWARD].guest_end;) {
		while (search.next_sample < prior->n_samples &&
		       sample_guess(&search, search.next_sample).guest <= guest)
			search.next_sample++;
		guest = just_after(fmax(guest, attempt(&search, guest)));
		if (!spans->len && search.n_conflicts > demands.patience)
			break;
	}
	set_limits(course, spans, demands.reach);
	if (spans->len && search.best_evidence >= demands.evidence)
		return CLOCK_FIT_VERIFIED;
	if (search.n_conflicts)
		return CLOCK_FIT_CONFLICT;
	return course->steps ? CLOCK_FIT_WEAK : CLOCK_FIT_NO_OVERLAP;
}
