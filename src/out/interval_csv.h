// SPDX-License-Identifier: LGPL-2.1-or-later
/* The vCPUs' intervals as CSV. */
#pragma once

#include "out/export.h"
#include "out/spool.h"

/* Returns the number of rows. */
uint64_t interval_csv_write(const struct export_job *job, struct spool *spool);
