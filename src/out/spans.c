// SPDX-License-Identifier: LGPL-2.1-or-later
#include "out/spans.h"

struct span_walk span_walk_begin(const struct vcpu *vcpu, struct time_range range)
{
	return (struct span_walk){vcpu, range, vm_thread_interval_at(vcpu->thread, range.from)};
}

static bool has_more(const struct span_walk *walk)
{
	const struct vm_thread *thread = walk->vcpu->thread;

	return walk->next < thread->intervals.n &&
	       thread->intervals.at[walk->next].start < walk->range.to;
}

static inline struct span peek(const struct span_walk *walk)
{
	const struct interval *interval = &walk->vcpu->thread->intervals.at[walk->next];
	struct holder holder = {HOLDER_UNKNOWN, HOLDER_UNKNOWN};

	if (state_in(interval->state, STATES_ON_CPU))
		holder.cpu = interval->place;
	if (state_in(interval->state, STATES_STOLEN))
		holder = vm_host_holder(walk->vcpu->host, interval);
	return (struct span){
		MAX(interval->start, walk->range.from),
		MIN(vm_interval_end(walk->vcpu->thread, walk->next), walk->range.to),
		interval->state,
		holder.cpu,
		holder.tid,
	};
}

bool span_walk_next(struct span_walk *walk, struct span *span)
{
	do {
		if (!has_more(walk))
			return false;
		*span = peek(walk);
		walk->next++;
	} while (span->start >= span->end);
	for (; has_more(walk); walk->next++) {
		const struct span next = peek(walk);

		if (next.state != span->state || next.host_cpu != span->host_cpu ||
		    next.holder != span->holder)
			break;
		span->end = next.end;
	}
	return true;
}

const char *span_part(const struct vcpu *vcpu, const struct span *span)
{
	static const char *const parts[N_STATES] = {
		[STATE_KERNEL] = "kernel", [STATE_USER] = "user", [STATE_POLLING] = "polling"};

	return vm_host_tells(vcpu->host, STATE_BIT(span->state)) ? parts[span->state] : NULL;
}

const struct vcpu *vcpu_of_thread(const struct vm_host *host, int32_t tid)
{
	const struct vm_thread *thread = vm_host_thread(host, tid);

	return thread ? thread->vcpu : NULL;
}
