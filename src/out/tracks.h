// SPDX-License-Identifier: LGPL-2.1-or-later
/* A session as processes and tracks of the Trace Event Format. */
#pragma once

#include "out/export.h"
#include "out/spool.h"

/* Returns the number of slices. */
uint64_t tracks_write(const struct export_job *job, struct spool *spool);
