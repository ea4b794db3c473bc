// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/stretch.h"

#include "clock/select.h"

/* Decoys on each side of the clock. */
#define N_SLIPS 4
/* A decoy may be this far off its slip, or as far as the clock's own interval is wide. */
#define MIN_DECOY_REACH 50e3
/* A slip is at least this many reaches, so that no decoy can slide onto the clock itself. */
#define MIN_SLIP_REACHES 4
/* The longest gaps, one in this many, are taken to end in wake-ups. */
#define WAKE_UP_SHARE 4
/* Medians are taken over at most this many values. */
#define MAX_SAMPLE 1024

/* Beyond a step a gap may bite by chance before one conflicts, but hardly more than this many. */
#define DOUBTFUL_BITES 2

static void drop_doubtful(const struct track *track, GArray *trail)
{
	if (track->conflict)
		g_array_set_size(trail, trail->len - MIN(trail->len, DOUBTFUL_BITES));
}

static void trail_reverse(GArray *trail)
{
	struct fix *fixes = (struct fix *)trail->data;

	for (guint i = 0; i < trail->len / 2; i++) {
		const struct fix fix = fixes[i];

		fixes[i] = fixes[trail->len - 1 - i];
		fixes[trail->len - 1 - i] = fix;
	}
}

bool stretch_follow(struct stretch *stretch, struct course *course, struct track *track)
{
	g_autoptr(GArray) ahead = g_array_new(FALSE, FALSE, sizeof(struct fix));

	track->trail = ahead;
	track_run(track, course, FORWARD);
	track->trail = NULL;
	if (ahead->len < MIN_BITES)
		return false;
	drop_doubtful(track, ahead);

	/* The first fixes are wide, and the last may have been bent by gaps beyond a step. */
	const guint half = ahead->len / 2;
	const struct fix *centre = &g_array_index(ahead, struct fix, half);
	struct track back = {
		.fix = *centre,
		.wander = track->wander,
		.trail = g_array_new(FALSE, FALSE, sizeof(struct fix)),
	};

	track_run(&back, course, BACKWARD);
	drop_doubtful(&back, back.trail);
	trail_reverse(back.trail);
	*stretch = (struct stretch){
		.trail = g_array_append_vals(back.trail, centre, ahead->len - half),
		.centre = *centre,
		.wander = track->wander,
		.conflict[FORWARD] = track->conflict ? track->conflict_end : INFINITY,
		.conflict[BACKWARD] = back.conflict ? back.conflict_end : -INFINITY,
	};
	return true;
}

void stretch_clear(struct stretch *stretch)
{
	g_clear_pointer(&stretch->trail, g_array_unref);
}

const struct fix *stretch_fix_at(const struct stretch *stretch, double time)
{
	const struct fix *fix = stretch_first(stretch);

	for (size_t n = stretch->trail->len; n > 1; n -= n / 2)
		fix += fix[n / 2].time <= time ? n / 2 : 0;
	return fix;
}

static double median_width(const struct stretch *stretch)
{
	const size_t n = MIN(stretch->trail->len, MAX_SAMPLE);
	double widths[MAX_SAMPLE];

	for (size_t i = 0; i < n; i++) {
		const struct fix *fix = stretch_first(stretch) + i * stretch->trail->len / n;

		widths[i] = fix->high - fix->low;
	}
	return clock_median(widths, n);
}

/* The ends of the longest gaps of one lane, which is likely to be a busy one. */
static size_t find_wake_ups(const struct stretch *stretch, const struct course *course,
			    double wake_ups[MAX_SAMPLE])
{
	const struct course_gap *gaps = course->ways[FORWARD].gaps, *sample[MAX_SAMPLE];
	const size_t first = course_seek(course, FORWARD, stretch_first(stretch)->time);
	const size_t end = course_seek(course, FORWARD, stretch_last(stretch)->time);
	g_autofree size_t *counts = g_new0(size_t, course->n_lanes);
	size_t busiest = 0, n = 0, n_wake_ups = 0;
	double lengths[MAX_SAMPLE];

	for (size_t i = first; i < end && counts[busiest] < MAX_SAMPLE; i++)
		if (++counts[gaps[i].lane] > counts[busiest])
			busiest = gaps[i].lane;
	for (size_t i = first; n < counts[busiest]; i++) {
		if (gaps[i].lane != busiest)
			continue;
		sample[n] = &gaps[i];
		lengths[n++] = gaps[i].end - gaps[i].begin;
	}

	const double shortest = n ? clock_select(lengths, n, n - 1 - n / WAKE_UP_SHARE) : 0;

	for (size_t i = 0; i < n; i++)
		if (sample[i]->end - sample[i]->begin >= shortest)
			wake_ups[n_wake_ups++] = sample[i]->end;
	return n_wake_ups;
}

/* The usual distance from a wake-up to the one that comes `count` later. */
static double slip_by(const double *wake_ups, size_t n, size_t count)
{
	double distances[MAX_SAMPLE];

	for (size_t i = 0; i + count < n; i++)
		distances[i] = wake_ups[i + count] - wake_ups[i];
	return clock_median(distances, n - count);
}

/* A decoy has all the freedom that the clock had, and starts afresh after each conflict. */
static unsigned decoy_conflicts(const struct stretch *stretch, struct course *course, double slip,
				double reach, unsigned enough)
{
	const double end = stretch_last(stretch)->time;
	const size_t end_index = course_seek(course, FORWARD, end);
	double time = stretch_first(stretch)->time;
	unsigned conflicts = 0;

	for (; conflicts < enough; conflicts++) {
		const size_t index = course_seek(course, FORWARD, time);

		if (index >= end_index)
			break;

		const double guest = fix_guest_time(stretch_fix_at(stretch, time), time) + slip;
		struct track decoy = {
			.fix = {time, guest - reach, guest + reach, stretch->centre.slow,
				stretch->centre.fast},
			.wander = stretch->wander,
			.max_steps = end_index - index,
		};

		track_run(&decoy, course, FORWARD);
		if (!decoy.conflict)
			break;
		time = just_after(decoy.fix.time);
	}
	return conflicts;
}

unsigned stretch_evidence(const struct stretch *stretch, struct course *course, unsigned enough)
{
	const double rate = fix_rate(&stretch->centre);
	const double reach = fmax(MIN_DECOY_REACH * rate, median_width(stretch));
	double wake_ups[MAX_SAMPLE];
	const size_t n = find_wake_ups(stretch, course, wake_ups);
	unsigned evidence = enough, n_slips = 0;

	for (size_t count = 1; count < n && n_slips < N_SLIPS && evidence; count++) {
		const double slip = slip_by(wake_ups, n, count) * rate;

		if (slip <= MIN_SLIP_REACHES * reach) {
			count += count / 2;
			continue;
		}
		evidence = decoy_conflicts(stretch, course, slip, reach, evidence);
		evidence = decoy_conflicts(stretch, course, -slip, reach, evidence);
		n_slips++;
	}
	return n_slips ? evidence : 0;
}
