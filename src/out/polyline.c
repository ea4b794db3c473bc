// SPDX-License-Identifier: LGPL-2.1-or-later
/* Greedy: each segment runs to the last event that it can reach without missing one before. */
#include "out/polyline.h"

#include "base/vector.h"
#include "out/stock.h"

/* How many events a segment may pass, beyond its length so far, in search of a better end. */
#define LOOKAHEAD 64

struct fitter {
	const struct polyline_goal *goal;
	VECTOR(struct clock_sample) samples;
	int64_t offset; /* the latest that was looked up; the next is near it */
};

/* Of offsets; both ends are included. */
struct range {
	int64_t low, high;
};

struct slope {
	__int128 rise, run;
};

/* The slopes, from `low` to just under `high`, with which a segment suits all events so far. */
struct cone {
	struct slope low, high;
};

static bool is_less(struct slope a, struct slope b)
{
	return a.rise * b.run < b.rise * a.run;
}

static bool reaches(const struct clock_map *base, int64_t time, int64_t wanted)
{
	return time >= CLOCK_TIME_LIMIT ||
	       (time > -CLOCK_TIME_LIMIT && clock_map_apply(base, 0, time) >= wanted);
}

/* As clock_map_invert(), but in a few steps if the guess is good. */
static int64_t invert_near(const struct clock_map *base, int64_t wanted, int64_t guess)
{
	const bool above = reaches(base, guess, wanted);
	int64_t near = guess, far = guess;

	for (__int128 step = above ? -1 : 1;; step *= 2, near = far) {
		far = clock_saturate(near + step);
		if (reaches(base, far, wanted) != above)
			break;
	}

	int64_t low = MIN(near, far), high = MAX(near, far);

	while (high - low > 1) {
		const int64_t middle = low + (high - low) / 2;

		*(reaches(base, middle, wanted) ? &high : &low) = middle;
	}
	return high;
}

static struct range offsets_for(struct fitter *fitter, size_t event)
{
	const struct polyline_goal *goal = fitter->goal;
	const int64_t stored = goal->stored[event], wanted = goal->wanted[event];
	const int slack = fitter->samples.n >= goal->max_exact_samples;
	const int64_t first =
		invert_near(goal->base, wanted - slack, clock_saturate(stored + fitter->offset));
	/* A stock reader rounds a falling offset up, so it gets one tick of the slack. */
	const int64_t last = invert_near(goal->base, wanted + slack + 1, first) - 1 - slack;

	fitter->offset = clock_saturate(first - stored);
	return (struct range){fitter->offset, clock_saturate(MAX(first, last) - stored)};
}

static int64_t middle_of(struct range range)
{
	return range.high - (range.high - range.low) / 2;
}

/* Whether a segment can end `run` after its start, and at which of the rises. */
static bool end_find(const struct cone *cone, int64_t run, struct range rises, int64_t *rise)
{
	static const int detours[] = {0, -1, 1};

	for (size_t i = 0; i < G_N_ELEMENTS(detours); i++) {
		const struct slope slope = {middle_of(rises) + detours[i], run};

		if (slope.rise >= rises.low && slope.rise <= rises.high &&
		    !is_less(slope, cone->low) && is_less(slope, cone->high)) {
			*rise = (int64_t)slope.rise;
			return true;
		}
	}
	return false;
}

/* Interpolation rounds to nearest, which widens the range by a half on either side. */
static struct cone cone_through(int64_t run, struct range rises)
{
	return (struct cone){{2 * (__int128)rises.low - 1, 2 * (__int128)run},
			     {2 * (__int128)rises.high + 1, 2 * (__int128)run}};
}

/* Adds the sample that ends the segment from event `first`, and returns that sample's event. */
static size_t segment_add(struct fitter *fitter, size_t first)
{
	const struct polyline_goal *goal = fitter->goal;
	const struct clock_sample start = *vector_last(&fitter->samples);
	struct cone cone = {0};
	size_t end = first + 1;
	int64_t end_rise = 0;

	for (size_t i = end; i < goal->n && i - end <= LOOKAHEAD + end - first; i++) {
		const int64_t run = goal->stored[i] - start.time;
		const struct range offsets = offsets_for(fitter, i);
		const struct range rises = {clock_saturate(offsets.low - start.offset),
					    clock_saturate(offsets.high - start.offset)};
		const struct cone own = cone_through(run, rises);

		/* With no event between the two, nothing can go wrong. */
		if (i == first + 1) {
			cone = own;
			end_rise = middle_of(rises);
			continue;
		}
		if (!stock_can_interpolate(run, rises.low) ||
		    !stock_can_interpolate(run, rises.high))
			break;
		if (end_find(&cone, run, rises, &end_rise))
			end = i;
		cone.low = is_less(cone.low, own.low) ? own.low : cone.low;
		cone.high = is_less(own.high, cone.high) ? own.high : cone.high;
		if (!is_less(cone.low, cone.high))
			break;
	}
	*vector_push(&fitter->samples) = (struct clock_sample){
		goal->stored[end], clock_saturate(start.offset + end_rise), 1, 0};
	return end;
}

struct clock_table polyline_fit(const struct polyline_goal *goal)
{
	struct fitter fitter = {.goal = goal};

	if (!goal->n)
		return (struct clock_table){0};

	struct clock_sample sample = {goal->stored[0], middle_of(offsets_for(&fitter, 0)), 1, 0};

	*vector_push(&fitter.samples) = sample;
	for (size_t event = 0; event + 1 < goal->n;)
		event = segment_add(&fitter, event);

	/* A stock reader would reach the last sample from the one before, and might overflow. */
	sample = *vector_last(&fitter.samples);
	sample.time++;
	*vector_push(&fitter.samples) = sample;
	return (struct clock_table){fitter.samples.at, fitter.samples.n};
}
