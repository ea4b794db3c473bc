// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds from the events what no file records. */
#pragma once

#include "session/evidence.h"

/* The map, near the recorded or given clock, which may be well off. False if none is confirmed. */
bool discover_map(struct evidence *evidence, int32_t *tids);

/* The clock of a guest that has no samples, and the rest of its map; or why there is none. */
void discover_clock(struct evidence *evidence, int32_t *tids);

/* The clock and the map, where the samples are too far off to refine. */
bool discover_despite_samples(struct evidence *evidence);
