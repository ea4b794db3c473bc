// SPDX-License-Identifier: LGPL-2.1-or-later
/* The state machine that turns a host's events, in time order, into its threads' intervals. */
#pragma once

#include "vm/host.h"

struct states;

/* `host->recorded` must be complete. It gets a thread for each call of states_add_thread(). */
struct states *states_new(struct vm_host *host, int n_cpus, bool in_ticks);

void states_add_thread(struct states *states, int32_t tid);

/* `losses` are the merge's, which must be known up to the last of the events. */
void states_feed(struct states *states, const struct dat_event *events, size_t n,
		 const GArray *losses);

/* Ends every thread's last interval at `end`, and frees the machine. */
void states_finish(struct states *states, int64_t end, const GArray *losses);
