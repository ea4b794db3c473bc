// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/coverage.h"

#include "base/array.h"

/* Buffers that were stopped together still differ in their last events' times, but not by this. */
#define SLACK_NS 1000000

struct reach {
	int64_t first, last;
	bool has_kvm_events, has_switches;
};

struct coverage {
	const struct dat_file *file;
	struct reach buffers[];
};

struct coverage *coverage_new(const struct dat_file *file)
{
	struct coverage *coverage =
		g_malloc(sizeof(*coverage) + file->buffers->len * sizeof(struct reach));

	coverage->file = file;
	for (guint i = 0; i < file->buffers->len; i++)
		coverage->buffers[i] =
			(struct reach){CLOCK_TIME_LIMIT, -CLOCK_TIME_LIMIT, false, false};
	return coverage;
}

void coverage_free(struct coverage *coverage)
{
	g_free(coverage);
}

void coverage_add(struct coverage *coverage, const struct dat_run *run, bool has_kvm_events,
		  bool has_switches)
{
	const struct dat_span timed =
		dat_span_clip((struct dat_span){run->events, run->events + run->n_events},
			      INT64_MIN + 1, INT64_MAX);
	guint index = 0;

	if (timed.begin == timed.end)
		return;
	g_ptr_array_find(coverage->file->buffers, run->source->buffer, &index);

	struct reach *reach = &coverage->buffers[index];

	reach->first = MIN(reach->first, timed.begin->ts);
	reach->last = MAX(reach->last, timed.end[-1].ts);
	reach->has_kvm_events |= has_kvm_events;
	reach->has_switches |= has_switches;
}

int64_t coverage_end(const struct coverage *coverage)
{
	int64_t end = -CLOCK_TIME_LIMIT;

	for (guint i = 0; i < coverage->file->buffers->len; i++)
		end = MAX(end, coverage->buffers[i].last);
	return end;
}

static void forget(struct vm_thread *thread, size_t first, size_t end, unsigned states)
{
	for (size_t exit = 0; exit < thread->exits.n; exit++)
		if (thread->exits.at[exit].interval < end && vm_exit_end(thread, exit) >= first)
			thread->exits.at[exit].complete = false;
	for (size_t i = first; i < end; i++)
		if (state_in(thread->intervals.at[i].state, states))
			thread->intervals.at[i].state = STATE_UNKNOWN;
}

/*
 * Events of the missing kind could have ended an interval in one of the `doubtful` states. If there
 * is such an interval, only the `certain` states stand from there to the buffer's reach.
 */
static void forget_beyond(struct vm_thread *thread, const struct reach *reach, unsigned doubtful,
			  unsigned certain)
{
	const struct interval *intervals = thread->intervals.at;
	const size_t head = vm_thread_interval_at(thread, reach->first - SLACK_NS);
	const size_t tail = vm_thread_interval_at(thread, reach->last + SLACK_NS);

	for (size_t i = 1; i <= head; i++)
		if (state_in(intervals[i].state, doubtful)) {
			forget(thread, i, vm_thread_interval_at(thread, reach->first) + 1,
			       ~certain);
			break;
		}
	for (size_t i = tail; i < thread->intervals.n; i++)
		if (state_in(intervals[i].state, doubtful)) {
			forget(thread, vm_thread_interval_at(thread, reach->last),
			       thread->intervals.n, ~certain);
			break;
		}
}

void coverage_apply(const struct coverage *coverage, struct vm_host *host)
{
	const struct reach *kvm = NULL, *switches = NULL;

	for (guint i = coverage->file->buffers->len; i--;) {
		if (coverage->buffers[i].has_kvm_events) {
			kvm = &coverage->buffers[i];
			host->kvm_buffer = dat_file_buffer(coverage->file, i);
		}
		if (coverage->buffers[i].has_switches)
			switches = &coverage->buffers[i];
	}
	if (!kvm || !switches || kvm == switches || host->depth == VM_GAPS)
		return;
	ptr_array_for_each(struct vm_thread, thread, host->threads) {
		forget_beyond(thread, kvm, STATES_ON_CPU, 0);
		forget_beyond(thread, switches, STATES_HYPERVISOR, STATE_BIT(STATE_GUEST));
	}
}
