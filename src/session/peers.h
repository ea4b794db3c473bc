// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finding the files that were recorded together with those at hand. */
#pragma once

#include "session/machine.h"

/* The paths in a folder, in natural order; NULL if it cannot be listed. */
GPtrArray *folder_paths(const char *folder, struct error *err);

/* The machine among `machines` that is the same file, or a copy of it; else NULL. */
const struct machine *machines_find_copy(const GPtrArray *machines, const struct machine *machine);

/*
 * Opens the files beside `machines` whose trace ids make them peers, and peers of those in turn.
 * Only headers are read. Returns the new machines, owned by the array.
 */
GPtrArray *peers_beside(const GPtrArray *machines, GPtrArray *warnings);
