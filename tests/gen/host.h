// SPDX-License-Identifier: LGPL-2.1-or-later
/* The host's time and its recorder, which may leave events out or lose them. */
#ifndef GEN_HOST_H
#define GEN_HOST_H

#include "agenda.h"
#include "machine.h"
#include "random.h"

/* A stretch of events that one ring dropped. */
struct loss {
	enum buffer buffer;
	int cpu, n_events;
	bool counted;	       /* the page after it stores n_events */
	int64_t before, after; /* the ring's nearest surviving events; before is 0 if none */
};

struct host {
	struct machine machine;
	struct rng rng, function_rng;
	GPtrArray *agenda;
	int64_t now;
	int64_t first_event, last_event; /* recorded ones; first_event starts as INT64_MAX */

	GArray *losses;
	struct rng loss_rng;
	bool loss_wanted;
	struct ring *losing; /* the ring of the last loss, until that ends */
	int left_to_lose;
};

void host_init(struct host *host);
void host_release(struct host *host);

void host_schedule(struct host *host, struct timer *timer, int64_t delay, timer_step *step);
/* Moves time on to the next timer, and runs it. */
void host_step(struct host *host);

/*
 * Logs an event, and returns whether the file holds it. Time moves on by a tick first: no two host
 * events share a timestamp, so that their order is never in doubt. The event's time is host->now.
 * The configured function calls come before it.
 */
bool host_trace(struct host *host, int cpu, int pid, struct event event);

/* Spreads the configured losses over progress from 0 to 1. Returns whether all are over. */
bool host_pace_losses(struct host *host, double progress);

#endif
