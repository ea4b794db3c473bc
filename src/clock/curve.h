// SPDX-License-Identifier: LGPL-2.1-or-later
/* The estimate: a smooth curve with few knots along the middle of a corridor. */
#pragma once

#include "clock/corridor.h"

struct curve {
	double *offsets;  /* at the corridor's edges */
	GArray *knots;	  /* size_t: the edges between which it is straight; the ends among them */
	double drift;	  /* its mean slope */
	size_t n_misfits; /* gaps that cover an event all the same */
};

/* Narrows the corridor, fits the curve and checks it against every gap. */
void curve_fit(struct curve *curve, struct corridor *corridor);
void curve_clear(struct curve *curve);
