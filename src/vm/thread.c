// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/thread.h"

#define CACHE_LINE 64

void vm_thread_free(struct vm_thread *thread)
{
	g_free(thread->intervals.at);
	g_free(thread->exits.at);
	g_free(thread->checkpoints);
	g_free(thread->checkpoint_starts);
	g_free(thread);
}

static void add_intervals(const struct vm_thread *thread, size_t first, size_t end,
			  struct state_times *times)
{
	const struct interval *intervals = thread->intervals.at;

	for (size_t i = first; i < end; i++)
		times->ns[intervals[i].state] += intervals[i + 1].start - intervals[i].start;
}

static size_t n_checkpoints(const struct vm_thread *thread)
{
	return (thread->intervals.n - 1) / CHECKPOINT_INTERVALS + 1;
}

void vm_thread_index(struct vm_thread *thread)
{
	const size_t n = n_checkpoints(thread);

	thread->checkpoints = g_new0(struct state_times, n);
	thread->checkpoint_starts = g_new0(int64_t, n);
	for (size_t i = 1; i < n; i++) {
		thread->checkpoint_starts[i] = thread->intervals.at[i * CHECKPOINT_INTERVALS].start;
		thread->checkpoints[i] = thread->checkpoints[i - 1];
		add_intervals(thread, (i - 1) * CHECKPOINT_INTERVALS, i * CHECKPOINT_INTERVALS,
			      &thread->checkpoints[i]);
	}
}

size_t vm_thread_interval_at(const struct vm_thread *thread, int64_t time)
{
	const struct interval *intervals = thread->intervals.at;
	const int64_t *starts = thread->checkpoint_starts;
	size_t first = 0, end = thread->intervals.n;

	if (starts) {
		first = (PARTITION_POINT(i, 1, n_checkpoints(thread), starts[i] <= time) - 1) *
			CHECKPOINT_INTERVALS;
		end = MIN(end, first + CHECKPOINT_INTERVALS);
		/* All at once: the search would wait for them one by one. */
		for (size_t i = first; i < end; i += CACHE_LINE / sizeof(*intervals))
			__builtin_prefetch(&intervals[i]);
	}
	return PARTITION_POINT(i, first + 1, end, intervals[i].start <= time) - 1;
}

size_t vm_thread_exits_before(const struct vm_thread *thread, int64_t time)
{
	return PARTITION_POINT(i, 0, thread->exits.n, vm_exit_time(thread, i) < time);
}

/* Counts from the interval `first`, unless there are checkpoints. */
static struct state_times times_until(const struct vm_thread *thread, size_t first, int64_t time)
{
	const size_t index = vm_thread_interval_at(thread, time);
	const size_t checkpoint = thread->checkpoints ? index / CHECKPOINT_INTERVALS : 0;
	const struct interval *last = &thread->intervals.at[index];
	struct state_times times = {0};

	if (checkpoint)
		times = thread->checkpoints[checkpoint];
	add_intervals(thread, checkpoint ? checkpoint * CHECKPOINT_INTERVALS : first, index,
		      &times);
	times.ns[last->state] += clock_saturate(time) - last->start;
	return times;
}

struct state_times vm_thread_times_until(const struct vm_thread *thread, int64_t time)
{
	return times_until(thread, 0, time);
}

struct state_times vm_thread_times(const struct vm_thread *thread, int64_t from, int64_t to)
{
	const size_t first = thread->checkpoints ? 0 : vm_thread_interval_at(thread, MIN(from, to));
	const struct state_times before = times_until(thread, first, from);
	struct state_times times = times_until(thread, first, to);

	for (int state = 0; state < N_STATES; state++)
		times.ns[state] -= before.ns[state];
	return times;
}

int64_t state_times_sum(const struct state_times *times, unsigned states)
{
	int64_t sum = 0;

	for (int state = 0; state < N_STATES; state++)
		sum += state_in(state, states) ? times->ns[state] : 0;
	return sum;
}

struct clock_gaps vm_thread_gaps(const struct vm_thread *thread, int64_t from, int64_t to)
{
	const size_t first = MAX(vm_thread_exits_before(thread, from), 1) - 1;
	const size_t end = MAX(vm_thread_exits_before(thread, to), first);
	struct clock_gap *gaps = huge_new(struct clock_gap, end - first);
	size_t n = 0;

	for (size_t exit = first; exit < end; exit++)
		if (thread->exits.at[exit].complete)
			gaps[n++] = (struct clock_gap){
				vm_exit_time(thread, exit),
				thread->intervals.at[vm_exit_end(thread, exit)].start};
	return (struct clock_gaps){gaps, n};
}

struct clock_gaps vm_thread_blind_spots(const struct vm_thread *thread)
{
	const struct interval *intervals = thread->intervals.at;
	VECTOR(struct clock_gap) spots = {0};

	for (size_t i = 0; i < thread->intervals.n; i++) {
		size_t first = i;

		if (intervals[i].state != STATE_UNKNOWN)
			continue;
		/* The stretch around it is no gap, so it is judged by nothing. */
		while (first && intervals[first - 1].state != STATE_GUEST)
			first--;
		while (i + 1 < thread->intervals.n && intervals[i + 1].state != STATE_GUEST)
			i++;
		*vector_push(&spots) = (struct clock_gap){
			intervals[first].start, clock_saturate(vm_interval_end(thread, i))};
	}
	return (struct clock_gaps){spots.at, spots.n};
}

const char *vm_state_name(enum vm_state state)
{
	static const char *const names[N_STATES] = {
		"unknown",   "guest",	"hypervisor", "hypervisor", "hypervisor",
		"preempted", "waiting", "idle",	      "blocked",    "outside",
	};

	return names[state];
}

const char *vm_state_description(enum vm_state state)
{
	static const char *const descriptions[N_STATES] = {
		[STATE_GUEST] = "in the guest",	       [STATE_KERNEL] = "in the host's kernel",
		[STATE_USER] = "in the VMM",	       [STATE_POLLING] = "halt polling",
		[STATE_OUTSIDE] = "outside the guest",
	};

	return descriptions[state] ? descriptions[state] : vm_state_name(state);
}
