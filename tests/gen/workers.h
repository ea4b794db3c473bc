// SPDX-License-Identifier: LGPL-2.1-or-later
/* The host's ordinary tasks: steady traffic on CPUs with no vCPU, and rare bursts on the others. */
#ifndef GEN_WORKERS_H
#define GEN_WORKERS_H

#include "scheduler.h"

/* Returns their threads, for g_free(). */
struct thread *workers_start(struct scheduler *scheduler);

#endif
