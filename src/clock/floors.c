// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/floors.h"

#include "clock/knots.h"
#include "clock/select.h"
#include "clock/tracker.h"

/* A pair may be off the line by this time, for delays, and this part of the span, for wander. */
#define LINE_TOLERANCE 1e6
#define LINE_WANDER (20 * PPM)

/* A knot is the highest floor in a window of at least this many pairs and this time. */
#define WINDOW_PAIRS 32
#define WINDOW_TIME 200e6
/* A floor is a chance match if it tops the highest tenth by this many times the window's spread. */
#define TAIL_SHARE 10
#define OUTLIER_SPREADS 2

double floors_slope(const GArray *array)
{
	const struct pair *pairs = (const struct pair *)array->data;
	const size_t n = array->len;
	g_autofree double *slopes = g_new(double, n / 2);
	size_t n_slopes = 0;

	for (const struct pair *a = pairs, *b = pairs + n / 2; a < pairs + n / 2; a++, b++)
		if (b->guest > a->guest)
			slopes[n_slopes++] =
				(double)(b->host - a->host) / (double)(b->guest - a->guest);
	return clock_median(slopes, n_slopes);
}

/* How far above the line through `base` a pair lies. */
static double height(const struct pair *pair, const struct pair *base, double slope)
{
	return (double)(pair->host - base->host) - slope * (double)(pair->guest - base->guest);
}

/* Heights are above the line through the first pair. */
static double height_rank(const struct pair *pairs, size_t n, double slope, size_t rank)
{
	g_autofree double *heights = g_new(double, n);

	for (size_t i = 0; i < n; i++)
		heights[i] = height(&pairs[i], pairs, slope);
	return clock_select(heights, n, rank);
}

void floors_keep_on_line(GArray *array, double slope)
{
	struct pair *pairs = (struct pair *)array->data;
	const struct pair base = pairs[0];
	const size_t n = array->len;
	const double middle = height_rank(pairs, n, slope, n / 2);
	const size_t quarter = n / 4;
	const double span =
		2 * slope * (double)(pairs[n - 1 - quarter].guest - pairs[quarter].guest);
	guint n_kept = 0;

	for (size_t i = 0; i < n; i++)
		if (fabs(height(&pairs[i], &base, slope) - middle) <=
		    LINE_TOLERANCE + LINE_WANDER * span)
			pairs[n_kept++] = pairs[i];
	g_array_set_size(array, n_kept);
}

/* The height of a window's highest floor that can be believed. */
static double window_top(const struct pair *pairs, size_t n, double slope)
{
	const double low = height_rank(pairs, n, slope, n / TAIL_SHARE);
	const double high = height_rank(pairs, n, slope, n - 1 - n / TAIL_SHARE);
	double top = high;

	for (size_t i = 0; i < n; i++)
		if (height(&pairs[i], pairs, slope) <= high + OUTLIER_SPREADS * (high - low))
			top = fmax(top, height(&pairs[i], pairs, slope));
	return top;
}

/* A knot at each end of a window, at the higher of the tops that meet there, clears every floor. */
struct clock_table floors_clock(const GArray *array)
{
	const struct pair *pairs = (const struct pair *)array->data;
	const size_t n = array->len;
	const double slope = floors_slope(array);
	GArray *knots = knots_new();
	double previous = -INFINITY;

	for (size_t first = 0, end = 0; first < n; first = end) {
		const struct pair *base = &pairs[first];

		while (end < n && (end - first < WINDOW_PAIRS || n - end < WINDOW_PAIRS ||
				   (double)(pairs[end].guest - base->guest) < WINDOW_TIME))
			end++;

		const double top = window_top(base, end - first, slope);
		const struct pair *next = &pairs[MIN(end, n - 1)];

		knots_add(knots, base->guest,
			  clock_from_origin(base->host - base->guest, fmax(previous, top) + 1));
		previous = top - height(next, base, slope);
		if (end == n)
			knots_add(knots, next->guest,
				  clock_from_origin(next->host - next->guest, previous + 1));
	}
	return knots_to_table(knots);
}
