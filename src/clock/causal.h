// SPDX-License-Identifier: LGPL-2.1-or-later
/* Fits a steady clock to exchanges, each of which bounds the offset from below and from above. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Host minus guest was at least, or at most, `offset` at this guest time. Both from an origin. */
struct limit {
	double time, offset;
};

struct exchange {
	struct limit floor, ceiling;
};

/* What the exchanges allow at one time. Empty if `low` is above `high`. */
struct allowed {
	double low, high;
};

/* All functions need at least one exchange. */
struct exchanges {
	const struct exchange *at;
	size_t n;
};

/* The offsets at `time` of the lines of that slope which keep to all limits. */
struct allowed causal_range(struct exchanges exchanges, double time, double slope);

/* Bounds on the offset at `time` that hold whatever the slope is. */
struct allowed causal_bounds(struct exchanges exchanges, double time);

/* The slope that leaves the widest range. */
double causal_slope(struct exchanges exchanges);
