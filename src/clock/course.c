// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/course.h"

/* Thinning leaves a lane at least this many gaps, */
#define MIN_THINNED_GAPS 4096
/* and at least one in this many, so that the clock cannot stray far between two. */
#define MAX_THINNING 16

static size_t lane_thinning(const struct lane *lane, bool thin)
{
	return thin ? CLAMP(lane->gaps.n / MIN_THINNED_GAPS, 1, MAX_THINNING) : 1;
}

static const struct clock_gap *longest_gap(const struct clock_gap *gaps, size_t n)
{
	size_t longest = 0;
	int64_t longest_length = 0;

	for (size_t i = 0; i < n; i++) {
		const int64_t length = gaps[i].entry - gaps[i].exit;

		longest = length > longest_length ? i : longest;
		longest_length = MAX(length, longest_length);
	}
	return &gaps[longest];
}

/* Sorts the gaps of lanes [first, end), given that lane `i` is in order from `starts[i]` on. */
static void merge_lanes(struct course_gap *gaps, const size_t *starts, size_t first, size_t end)
{
	if (end - first < 2)
		return;

	const size_t middle = (first + end) / 2, n_left = starts[middle] - starts[first];

	merge_lanes(gaps, starts, first, middle);
	merge_lanes(gaps, starts, middle, end);

	g_autofree struct course_gap *left =
		g_memdup2(gaps + starts[first], n_left * sizeof(*gaps));

	for (size_t i = 0, right = starts[middle], out = starts[first]; i < n_left; out++) {
		const bool from_right = right < starts[end] && gaps[right].begin < left[i].begin;

		gaps[out] = from_right ? gaps[right++] : left[i++];
	}
}

static void add_lane(struct course *course, size_t index, size_t thinning, const size_t *starts)
{
	const struct lane *lane = &course->lanes[index];
	const struct origin origin = course->origin;
	struct course_way *forward = &course->ways[FORWARD], *backward = &course->ways[BACKWARD];
	struct course_gap *ahead = forward->gaps + starts[index];
	struct course_gap *behind = backward->gaps + starts[index + 1];

	for (size_t i = 0; i < lane->gaps.n; i += thinning) {
		const struct clock_gap *gap =
			longest_gap(lane->gaps.at + i, MIN(thinning, lane->gaps.n - i));
		const double exit = (double)(gap->exit - origin.host);
		const double entry = (double)(gap->entry - origin.host);

		*ahead++ = (struct course_gap){exit, entry, index};
		*--behind = (struct course_gap){-entry, -exit, index};
	}
	forward->host_end = fmax(forward->host_end,
				 (double)(lane->gaps.at[lane->gaps.n - 1].entry - origin.host));
	backward->host_end = fmax(backward->host_end, (double)(origin.host - lane->gaps.at->exit));
	for (enum direction direction = 0; direction < N_DIRECTIONS; direction++) {
		struct course_way *way = &course->ways[direction];
		const struct silences silences = silences_of(lane->events, origin.guest, direction);

		way->silences[index] = silences;
		way->guest_end =
			fmax(way->guest_end, silence_start(&silences, silences.n_events - 1));
	}
}

void course_init(struct course *course, const struct lane *lanes, size_t n_lanes, bool thin)
{
	g_autofree size_t *starts = g_new0(size_t, n_lanes + 1);

	for (size_t i = 0; i < n_lanes; i++)
		starts[i + 1] =
			starts[i] + (lanes[i].gaps.n - 1) / lane_thinning(&lanes[i], thin) + 1;
	*course = (struct course){
		.lanes = lanes,
		.n_lanes = n_lanes,
		.n_gaps = starts[n_lanes],
		.origin = {lanes->gaps.at->exit, lanes->events.at[0]},
	};
	for (enum direction direction = 0; direction < N_DIRECTIONS; direction++)
		course->ways[direction] = (struct course_way){
			.gaps = g_new(struct course_gap, course->n_gaps),
			.silences = g_new(struct silences, n_lanes),
			.host_end = -INFINITY,
			.guest_end = -INFINITY,
		};
	for (size_t i = 0; i < n_lanes; i++)
		add_lane(course, i, lane_thinning(&lanes[i], thin), starts);
	for (enum direction direction = 0; direction < N_DIRECTIONS; direction++)
		merge_lanes(course->ways[direction].gaps, starts, 0, n_lanes);
}

void course_clear(struct course *course)
{
	for (enum direction direction = 0; direction < N_DIRECTIONS; direction++) {
		g_free(course->ways[direction].gaps);
		g_free(course->ways[direction].silences);
	}
	*course = (struct course){0};
}

size_t course_seek(const struct course *course, enum direction direction, double time)
{
	const struct course_gap *gaps = course->ways[direction].gaps;
	size_t passed = 0;

	for (size_t n = course->n_gaps; n; n /= 2)
		passed += gaps[passed + n / 2].begin < time ? n - n / 2 : 0;
	return passed;
}
