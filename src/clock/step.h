// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds the event after which a guest's clock jumped. */
#pragma once

#include "clock/course.h"

/* The offset, host minus guest, near one side of a step. */
struct step_side {
	int64_t guest_time, offset;
	double slope;
};

int64_t step_side_offset(const struct step_side *side, int64_t guest_time);

/* The last guest time on the old clock and the first on the new. */
struct step {
	int64_t last, first;
};

/* Places the step between the two sides' times so that the fewest events fall in gaps. */
struct step step_locate(const struct course *course, const struct step_side *before,
			const struct step_side *after);
