// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/causal.h"

#include "clock/tracker.h"

/* Halvings of the range of slopes: what is left moves the offset by 2 ns in half an hour. */
#define SLOPE_HALVINGS 30

/* The limits that a line of a given slope touches first. */
static struct exchange tightest(struct exchanges exchanges, double slope)
{
	struct exchange found = exchanges.at[0];

	for (const struct exchange *next = exchanges.at; next < exchanges.at + exchanges.n;
	     next++) {
		if (next->floor.offset - found.floor.offset >
		    slope * (next->floor.time - found.floor.time))
			found.floor = next->floor;
		if (next->ceiling.offset - found.ceiling.offset <
		    slope * (next->ceiling.time - found.ceiling.time))
			found.ceiling = next->ceiling;
	}
	return found;
}

struct allowed causal_range(struct exchanges exchanges, double time, double slope)
{
	const struct exchange found = tightest(exchanges, slope);

	return (struct allowed){found.floor.offset + slope * (time - found.floor.time),
				found.ceiling.offset + slope * (time - found.ceiling.time)};
}

enum goal {
	LOWEST_FLOOR,
	HIGHEST_CEILING,
	WIDEST_RANGE,
};

/* Each goal is convex in the slope, and the tightest limits tell on which side it improves. */
static double best_slope(struct exchanges exchanges, double time, enum goal goal)
{
	double least = -MAX_DRIFT, most = MAX_DRIFT;

	for (int i = 0; i < SLOPE_HALVINGS; i++) {
		const double slope = (least + most) / 2;
		const struct exchange found = tightest(exchanges, slope);
		const double floor_time = goal == HIGHEST_CEILING ? time : found.floor.time;
		const double ceiling_time = goal == LOWEST_FLOOR ? time : found.ceiling.time;

		if (floor_time > ceiling_time)
			least = slope;
		else
			most = slope;
	}
	return (least + most) / 2;
}

struct allowed causal_bounds(struct exchanges exchanges, double time)
{
	return (struct allowed){
		causal_range(exchanges, time, best_slope(exchanges, time, LOWEST_FLOOR)).low,
		causal_range(exchanges, time, best_slope(exchanges, time, HIGHEST_CEILING)).high,
	};
}

double causal_slope(struct exchanges exchanges)
{
	return best_slope(exchanges, 0, WIDEST_RANGE);
}
