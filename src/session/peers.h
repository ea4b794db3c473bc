// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finding the files that were recorded together with those at hand. */
#pragma once

#include "session/peers_index.h"

/*
 * The paths of a folder's files that are not yet `known`, in natural order; NULL if it cannot be
 * listed. Folders, FIFOs and devices are left out. Links that lead nowhere are not.
 */
GPtrArray *folder_paths(const char *folder, const struct peers_index *known, struct error *err);

/* In either case. */
bool path_has_suffix(const char *path, const char *suffix);

/* By its name or its first bytes. If such a file cannot be opened, the user may want to know. */
bool path_may_be_trace(const char *path);

/*
 * Opens the files beside `machines` whose trace ids make them peers, and peers of those in turn.
 * Only headers are read. Returns the new machines, owned by the array.
 */
GPtrArray *peers_beside(const GPtrArray *machines, GPtrArray *warnings);
