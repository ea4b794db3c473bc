// SPDX-License-Identifier: LGPL-2.1-or-later
/* Gives the evidence, under the alignment's present map, to the estimators. */
#pragma once

#include "session/evidence.h"

/* What the guest's samples, or a correction that it has, say of a vCPU on the nominal clock. */
struct clock_table fit_prior(const struct evidence *evidence, int vcpu);

/*
 * Refines the clock from `prior`, or if that is NULL from the samples. The result becomes the
 * guest's correction if the events confirm it, and fewer than `to_beat` of them are outside.
 */
bool fit_refine(struct evidence *evidence, const struct clock_shift *prior,
		enum clock_source source, uint64_t to_beat);

/* Makes the shift's first table the guest's correction as it is, and checks it. */
void fit_adopt(struct evidence *evidence, const struct clock_shift *shift,
	       enum clock_source source);

/* Drops the correction and all that was measured of it. */
void fit_undo(struct alignment *alignment);

/* Finds the band around a clock that is kept as it is. */
void fit_bound(struct evidence *evidence);
