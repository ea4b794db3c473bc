// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A block's events as the steps that must be put in time order across CPUs. A step is a scheduler
 * event, or a burst: the KVM events that one thread logs in a row. Those concern no other thread,
 * so only the first needs a place in the order, and there are several times fewer steps than
 * events.
 */
#pragma once
#include "base/vector.h"
#include "dat/sort.h"
#include "vm/kvm_events.h"

/* Each step is a copy of its first event. A burst's `offset` and `size` count in the run's events.
 */
struct steps {
	VECTOR(struct dat_event) list;
	uint32_t kinds; /* EVENT_BIT() of each that the block has, wanted or not */
	bool are_found;
};

/* Reuses the memory of `steps`. */
void steps_find(struct steps *steps, const struct dat_run *run, const struct kvm_events *events,
		uint32_t wanted_kinds);

/* Finds only the kinds. */
void steps_put_off(struct steps *steps, const struct dat_run *run, const struct kvm_events *events);

static inline bool step_is_burst(const struct kvm_events *events, const struct dat_event *step)
{
	return !(EVENT_BIT(kvm_event_kind(events, step)) & SCHEDULER_KINDS);
}

/* They include some of unwanted kinds. */
static inline struct dat_span burst_events(const struct dat_event *step)
{
	const struct dat_event *first = step->run->events + step->offset;

	return (struct dat_span){first, first + step->size};
}
