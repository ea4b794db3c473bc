// SPDX-License-Identifier: LGPL-2.1-or-later
/* The simulation's queue of things to do, earliest first. */
#ifndef GEN_AGENDA_H
#define GEN_AGENDA_H

#include "util.h"

struct timer;
typedef void timer_step(struct timer *timer);

/* A timer is on the agenda at most once. */
struct timer {
	int64_t due;
	timer_step *step;
};

void agenda_push(GPtrArray *agenda, struct timer *timer);
struct timer *agenda_pop(GPtrArray *agenda);

#endif
