// SPDX-License-Identifier: LGPL-2.1-or-later
/* The state machine that turns a host's events, in time order, into its threads' intervals. */
#pragma once

#include "vm/host.h"

struct states;

/* `host->recorded` must be complete. It gets a thread for each call of states_add_thread(). */
struct states *states_new(struct vm_host *host, int n_cpus, bool in_ticks, uint32_t wanted_kinds);

void states_add_thread(struct states *states, int32_t tid);

/* Takes in steps; see steps.h. `losses` are the merge's, and must be known up to the last step. */
void states_feed(struct states *states, struct dat_batch steps, const GArray *losses);

/* Takes in what the bursts hold up to `time`, which must be done before those events go away. */
void states_advance(struct states *states, int64_t time, const GArray *losses);

/* Ends every thread's last interval at `end`, and frees the machine. */
void states_finish(struct states *states, int64_t end, const GArray *losses);
