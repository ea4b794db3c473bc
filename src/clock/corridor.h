// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The bounds that gaps put on the offset (host minus guest) through a span, on a grid of host time.
 * A gap's exit comes after the event before it, which is a ceiling for the offset. Its entry comes
 * before the next event, which is a floor.
 */
#pragma once

#include "clock/lock.h"

struct bound {
	double time, offset;
};

/* Values at the edges of the cells. */
struct envelope {
	double *low, *high;
};

struct corridor {
	const struct course *course;
	double from, to, cell;
	size_t n_cells;
	double slope, spread;		 /* the offset's slope is within `spread` of `slope` */
	struct bound *floors, *ceilings; /* the tightest in each cell */
	struct envelope band;		 /* holds on the straight lines between the edges too */
};

/* Starts with what the tracker found. */
void corridor_init(struct corridor *corridor, const struct course *course, const struct span *span);
void corridor_clear(struct corridor *corridor);

/* Narrows the band by every gap, thinned out or not. */
void corridor_narrow(struct corridor *corridor);

/*
 * Counts the gaps that cover an event under `curve`, which has an offset for each edge. For each,
 * adds the bounds of the nearest silence that holds it. Those are guesses: the band stays as it is,
 * and must not be narrowed afterwards.
 */
size_t corridor_repair(struct corridor *corridor, const double *curve);

/*
 * The offsets that keep to all bounds with a slope within `spread` of `slope`. Each bound is taken
 * to hold all through its cell, so that a straight line from edge to edge keeps to it too.
 */
void corridor_envelope(const struct corridor *corridor, double slope, double spread,
		       struct envelope envelope);

static inline double corridor_edge(const struct corridor *corridor, size_t index)
{
	return corridor->from + corridor->cell * (double)index;
}
