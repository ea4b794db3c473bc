// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/steps.h"

/* A burst goes on across this many unwanted events, which one thread then has to pass over. */
#define MAX_HOLE 8
#define PREFETCH_STEPS 32

void steps_find(struct steps *steps, const struct dat_run *run, const struct kvm_events *events,
		uint32_t wanted_kinds)
{
	const uint32_t burst_kinds = wanted_kinds & ~SCHEDULER_KINDS;
	const struct dat_event *event = run->events, *const end = event + run->n_events;
	__typeof__(steps->list) list = {steps->list.at, 0, steps->list.capacity};
	uint32_t kinds = 0;

	if (!list.capacity)
		vector_reserve(&list, run->n_events / 2 + 1);
	while (event < end) {
		const struct dat_event *first = event++, *last = first;
		uint32_t bit = EVENT_BIT(kvm_event_kind(events, first));
		struct dat_event *step = vector_push(&list);

		kinds |= bit;
		__builtin_prefetch(step + PREFETCH_STEPS, 1);
		*step = *first;
		if (!(bit & burst_kinds)) {
			list.n -= !(bit & wanted_kinds);
			continue;
		}
		for (; event < end && event->pid == first->pid && event <= last + MAX_HOLE;
		     event++) {
			bit = EVENT_BIT(kvm_event_kind(events, event));
			if (bit & wanted_kinds & SCHEDULER_KINDS)
				break;
			kinds |= bit;
			last = bit & burst_kinds ? event : last;
		}
		step->offset = first - run->events;
		step->size = last + 1 - first;
	}
	steps->list = list;
	steps->kinds = kinds;
	steps->are_found = true;
}

void steps_put_off(struct steps *steps, const struct dat_run *run, const struct kvm_events *events)
{
	uint32_t kinds = 0;

	for (size_t i = 0; i < run->n_events; i++)
		kinds |= EVENT_BIT(kvm_event_kind(events, &run->events[i]));
	steps->kinds = kinds;
	steps->are_found = false;
}
