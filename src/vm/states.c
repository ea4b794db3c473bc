// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/states.h"

#include "base/array.h"
#include "vm/steps.h"
#include "vm/track.h"

#define TRACK_SLOTS 8192
#define CACHE_LINE 64
#define PREFETCH_LINES 6
#define PREFETCH_AHEAD 8
/* About where a switch has its next_pid. */
#define LAST_FIELD_OFFSET 56

struct host_cpu {
	int32_t current; /* HOLDER_UNKNOWN before its first switch */
	int64_t since;
	GPtrArray *queued;   /* tracks that are preempted or waiting here */
	int64_t blind_until; /* its events are missing until then */
};

struct states {
	struct vm_host *host;
	const struct kvm_events *events;
	bool switches, kvm, in_ticks;
	unsigned wake_kind; /* EVENT_OTHER if none was recorded */
	uint32_t kvm_kinds; /* that are wanted in a burst */
	GPtrArray *tracks;
	struct track *by_tid[TRACK_SLOTS]; /* chained */
	struct host_cpu *cpus;
	int n_cpus;
	guint n_losses_seen;
	int64_t blind_until; /* the latest of any CPU */
};

static void track_free(void *track)
{
	g_free(((struct track *)track)->backlog.bursts.at);
	g_free(track);
}

struct states *states_new(struct vm_host *host, int n_cpus, bool in_ticks, uint32_t wanted_kinds)
{
	struct states *states = g_new0(struct states, 1);

	states->host = host;
	states->events = host->events;
	states->in_ticks = in_ticks;
	states->switches = host->recorded & EVENT_BIT(EVENT_SWITCH);
	states->kvm = state_in(STATE_GUEST, vm_host_known_states(host));
	states->wake_kind = host->recorded & EVENT_BIT(EVENT_WAKEUP)   ? EVENT_WAKEUP
			    : host->recorded & EVENT_BIT(EVENT_WAKING) ? EVENT_WAKING
								       : EVENT_OTHER;
	states->tracks = g_ptr_array_new_with_free_func(track_free);
	states->kvm_kinds = wanted_kinds & ~SCHEDULER_KINDS;
	states->cpus = g_new(struct host_cpu, n_cpus);
	states->n_cpus = n_cpus;
	states->blind_until = INT64_MIN;
	for (int cpu = 0; cpu < n_cpus; cpu++)
		states->cpus[cpu] =
			(struct host_cpu){HOLDER_UNKNOWN, INT64_MIN, g_ptr_array_new(), INT64_MIN};
	/* Number 0, which a stolen interval has until its holder is known. */
	vm_host_number_holder(host, (struct holder){HOLDER_UNKNOWN, HOLDER_UNKNOWN});
	return states;
}

void states_add_thread(struct states *states, int32_t tid)
{
	struct track *track = g_new0(struct track, 1);

	track->thread = g_new0(struct vm_thread, 1);
	track->tid = track->thread->tid = tid;
	track->thread->vcpu_id = -1;
	track->exit = NO_EXIT;
	track_enter(track, -CLOCK_TIME_LIMIT, STATE_UNKNOWN, HOLDER_UNKNOWN);
	g_ptr_array_add(states->host->threads, track->thread);
	g_ptr_array_add(states->tracks, track);
	track->next_in_slot = states->by_tid[(uint32_t)tid % TRACK_SLOTS];
	states->by_tid[(uint32_t)tid % TRACK_SLOTS] = track;
}

static void track_advance(struct states *states, struct track *track,
			  const struct dat_event *limit);

/* The thread's track as it stands just before `event`; NULL if it is no vCPU. */
static inline struct track *track_of(struct states *states, int32_t tid,
				     const struct dat_event *event)
{
	struct track *track = states->by_tid[(uint32_t)tid % TRACK_SLOTS];

	while (track && G_UNLIKELY(track->tid != tid))
		track = track->next_in_slot;
	if (track && track->backlog.bursts.n)
		track_advance(states, track, event);
	return track;
}

/* Who held a CPU is certain only as it leaves, so a stolen interval is charged as it ends. */
static void charge(struct states *states, struct track *track, int cpu, int32_t tid)
{
	vector_last(&track->thread->intervals)->place =
		vm_host_number_holder(states->host, (struct holder){cpu, tid});
}

static void dequeue(struct states *states, struct track *track)
{
	if (!state_in(track->state, STATES_STOLEN) || track->cpu == HOLDER_UNKNOWN)
		return;
	charge(states, track, track->cpu, states->cpus[track->cpu].current);
	g_ptr_array_remove_fast(states->cpus[track->cpu].queued, track);
	track->cpu = HOLDER_UNKNOWN;
}

static void enqueue(struct states *states, struct track *track, int64_t cpu)
{
	track->cpu = cpu >= 0 && cpu < states->n_cpus ? (int)cpu : HOLDER_UNKNOWN;
	if (track->cpu != HOLDER_UNKNOWN)
		g_ptr_array_add(states->cpus[cpu].queued, track);
}

/* The thread's last event was not really its last. */
static void distrust(struct states *states, struct track *track)
{
	dequeue(states, track);
	track_rewrite(track, STATE_UNKNOWN);
	track_close_exit(track, states->host, false);
	track->asleep = ASLEEP_NO;
}

/*
 * While some CPU's events are missing, a thread may run there, or be woken from there, unseen.
 * Only one that is on another CPU is beyond doubt.
 */
static inline void move(struct states *states, struct track *track, int64_t time,
			enum vm_state state, int cpu)
{
	if (G_UNLIKELY(time < states->blind_until) &&
	    (!state_in(state, STATES_ON_CPU) || time < states->cpus[cpu].blind_until)) {
		track_enter(track, time, STATE_UNKNOWN, HOLDER_UNKNOWN);
		track_close_exit(track, states->host, false);
		track->asleep = ASLEEP_NO;
		return;
	}
	track_enter(track, time, state, cpu);
}

static void tracks_advance(struct states *states, int64_t time)
{
	ptr_array_for_each(struct track, track, states->tracks)
		track_advance(states, track, &(struct dat_event){.ts = time});
}

static void on_loss(struct states *states, const struct dat_loss *loss)
{
	struct host_cpu *cpu = &states->cpus[loss->cpu];

	tracks_advance(states, loss->from);
	cpu->blind_until = MAX(cpu->blind_until, loss->until);
	states->blind_until = MAX(states->blind_until, loss->until);
	ptr_array_for_each(struct track, track, states->tracks) {
		const int64_t time = MAX(loss->from, vector_last(&track->thread->intervals)->start);

		if (state_in(track->state, STATES_ON_CPU) && track->cpu != loss->cpu)
			continue;
		dequeue(states, track);
		if (track->state != STATE_UNKNOWN)
			track_enter(track, time, STATE_UNKNOWN, HOLDER_UNKNOWN);
		track_close_exit(track, states->host, false);
		track->asleep = ASLEEP_NO;
	}
	cpu->current = HOLDER_UNKNOWN;
}

/* Of a thread that is running and not in its guest. */
static enum vm_state running_state(const struct states *states, const struct track *track)
{
	if (!states->kvm)
		return STATE_UNKNOWN;
	if (!states->switches)
		return track->site.halt ? STATE_IDLE : STATE_OUTSIDE;
	if (track->in_user)
		return STATE_USER;
	return track->site.halt && !track->halt_ended ? STATE_POLLING : STATE_KERNEL;
}

/* Whether the thread can log an event on that CPU, going by its state. */
static inline bool can_run(const struct states *states, const struct track *track, int cpu)
{
	return (state_in(track->state, STATES_ON_CPU) && track->cpu == cpu) ||
	       (!states->switches && track->state != STATE_GUEST);
}

static void note_vcpu_id(struct states *states, struct vm_thread *thread,
			 const struct dat_event *entry)
{
	const int64_t id = dat_field_read(states->events->vcpu_id, entry);

	if (thread->vcpu_id < 0)
		thread->vcpu_id = id;
	states->host->runs_by_proxy |= id != thread->vcpu_id;
}

static void on_entry(struct states *states, struct track *track, const struct dat_event *event)
{
	const int cpu = event->run->cpu;

	if (G_UNLIKELY(track->state == STATE_GUEST || !can_run(states, track, cpu)))
		distrust(states, track);
	if (G_UNLIKELY(track->thread->vcpu_id < 0 || states->events->may_run_others) &&
	    states->events->vcpu_id.size)
		note_vcpu_id(states, track->thread, event);
	track_close_exit(track, states->host, true);
	track->thread->has_kvm_events = true;
	track->asleep = ASLEEP_NO;
	track->woken_early = false;
	move(states, track, event->ts, states->kvm ? STATE_GUEST : STATE_UNKNOWN, cpu);
}

static void on_detail(struct states *states, struct track *track, const struct dat_event *event)
{
	const bool was_halt = track->site.halt;

	if (track->exit == NO_EXIT)
		return;
	kvm_detail_decode(states->events, event, &track->site);
	if (track->site.halt != was_halt &&
	    track->settled == track->thread->exits.at[track->exit].interval &&
	    track->state != STATE_UNKNOWN) {
		track->state = running_state(states, track);
		vector_last(&track->thread->intervals)->state = track->state;
	}
}

static void on_exit_event(struct states *states, struct track *track, const struct dat_event *event)
{
	const int cpu = event->run->cpu;
	struct vm_thread *thread = track->thread;
	/* AMD hosts can switch the thread out before they log its exit. */
	const bool is_late = track->left_at && track->whole && can_run(states, track, cpu);
	const size_t first = is_late ? track->left_at : 0;

	if (G_UNLIKELY(track->exit != NO_EXIT) && kvm_exit_is_detail(states->events, event)) {
		on_detail(states, track, event);
		return;
	}
	/* Among others: a fast re-entry, which some kernels do not log. */
	if (G_UNLIKELY(!is_late && (track->state != STATE_GUEST || track->cpu != cpu)))
		distrust(states, track);
	track->exit = thread->exits.n;
	track->left_at = 0;
	if (states->host->depth != VM_GAPS)
		kvm_exit_decode(states->events, event, states->host->depth == VM_EXITS,
				&track->site);
	track->whole = true;
	track->asleep = ASLEEP_NO;
	thread->has_kvm_events = true;
	*vector_push(&thread->exits) =
		(struct vm_exit){.interval = first ? first : thread->intervals.n};
	move(states, track, event->ts, running_state(states, track), cpu);
}

/* Polling began `ns` before the halt ended; what came before that was the exit's handling. */
static void mark_polling_start(struct track *track, int64_t start)
{
	struct vm_thread *thread = track->thread;
	size_t i = thread->exits.at[track->exit].interval;

	for (; i < thread->intervals.n && vm_interval_end(thread, i) <= start; i++)
		if (thread->intervals.at[i].state == STATE_POLLING)
			thread->intervals.at[i].state = STATE_KERNEL;
	if (i == thread->intervals.n || thread->intervals.at[i].state != STATE_POLLING ||
	    start <= thread->intervals.at[i].start)
		return;
	(void)vector_push(&thread->intervals);

	struct interval *interval = &thread->intervals.at[i];

	memmove(interval + 1, interval, (thread->intervals.n - i - 1) * sizeof(*interval));
	interval[0].state = STATE_KERNEL;
	interval[1].start = start;
	track->settled += track->settled >= i;
}

static void on_halt_end(struct states *states, struct track *track, const struct dat_event *event)
{
	const uint64_t ns = dat_field_read(states->events->halt_ns, event);

	if (!states->switches || !can_run(states, track, event->run->cpu))
		return;
	if (track->mystery_sleep)
		track->thread->intervals.at[track->mystery_sleep].state = STATE_IDLE;
	track->mystery_sleep = 0;
	if (track->exit == NO_EXIT)
		return;
	if (!states->in_ticks && ns <= CLOCK_TIME_LIMIT)
		mark_polling_start(track, event->ts - (int64_t)ns);
	track->halt_ended = true;
	if (track->state == STATE_POLLING)
		move(states, track, event->ts, STATE_KERNEL, track->cpu);
}

static void on_user(struct states *states, struct track *track, const struct dat_event *event,
		    bool in_user)
{
	if (track->in_user == in_user || !state_in(track->state, STATES_HYPERVISOR))
		return;
	track->in_user = in_user;
	move(states, track, event->ts, running_state(states, track), track->cpu);
}

static void switch_out(struct states *states, struct track *track, const struct dat_event *event)
{
	const struct kvm_events *events = states->events;
	const uint64_t task_state = dat_field_read(events->prev_state, event);
	const int cpu = event->run->cpu;

	if (track->state != STATE_UNKNOWN && !can_run(states, track, cpu))
		distrust(states, track);
	if (track->state == STATE_GUEST) {
		track->left_at = track->thread->intervals.n;
		track->whole = true;
	}
	if (!task_state || (task_state & events->preempted_bits)) {
		track->asleep = ASLEEP_NO;
		move(states, track, event->ts, STATE_PREEMPTED, HOLDER_UNKNOWN);
		if (track->state == STATE_PREEMPTED)
			enqueue(states, track, cpu);
		return;
	}

	const bool sleeps = !(task_state & events->unknown_bits),
		   explained = track->exit != NO_EXIT;

	if (sleeps && !explained && event->ts >= states->blind_until)
		track->mystery_sleep = track->thread->intervals.n;
	track->asleep = sleeps ? ASLEEP : ASLEEP_NO;
	move(states, track, event->ts,
	     !sleeps || !explained ? STATE_UNKNOWN
	     : track->site.halt	   ? STATE_IDLE
				   : STATE_BLOCKED,
	     HOLDER_UNKNOWN);
}

/* sched_waking names the CPU that the task last ran on, and not the one that it is sent to. */
static void recharge_to(struct states *states, struct track *track, int cpu)
{
	const int64_t since = states->cpus[cpu].since;

	track_rewrite(track, STATE_WAITING);
	track->mystery_sleep = 0;
	if (since > vector_last(&track->thread->intervals)->start)
		track_split(track, since, STATE_WAITING, 0);
	charge(states, track, cpu, states->cpus[cpu].current);
}

static void switch_in(struct states *states, struct track *track, const struct dat_event *event)
{
	const int cpu = event->run->cpu;
	const bool misplaced = track->state == STATE_WAITING && track->cpu != cpu &&
			       (states->wake_kind == EVENT_WAKING || track->cpu == HOLDER_UNKNOWN);
	const bool unwoken = track->asleep == ASLEEP && states->wake_kind != EVENT_OTHER;

	dequeue(states, track);
	if (misplaced || (unwoken && track->woken_early))
		recharge_to(states, track, cpu);
	else if (unwoken || state_in(track->state, STATES_ON_CPU))
		distrust(states, track);
	track->halt_ended |= track->asleep != ASLEEP_NO;
	track->asleep = ASLEEP_NO;
	track->woken_early = false;
	move(states, track, event->ts, running_state(states, track), cpu);
}

static void on_switch(struct states *states, const struct dat_event *event)
{
	const int32_t prev = (int32_t)dat_field_read(states->events->prev_pid, event);
	const int32_t next = (int32_t)dat_field_read(states->events->next_pid, event);
	struct track *leaving = track_of(states, prev, event),
		     *coming = track_of(states, next, event);
	struct host_cpu *cpu = &states->cpus[event->run->cpu];

	cpu->current = prev;
	ptr_array_for_each(struct track, queued, cpu->queued)
		if (queued != coming) {
			charge(states, queued, event->run->cpu, prev);
			track_split(queued, event->ts, queued->state, 0);
		}
	if (leaving)
		switch_out(states, leaving, event);
	if (coming)
		switch_in(states, coming, event);
	cpu->current = next;
	cpu->since = event->ts;
}

static int64_t target_cpu(const struct wake_fields *fields, const struct dat_event *event)
{
	return fields->cpu.size ? dat_field_read(fields->cpu, event) : HOLDER_UNKNOWN;
}

static void on_wake(struct states *states, const struct wake_fields *fields,
		    const struct dat_event *event)
{
	struct track *track = track_of(states, (int32_t)dat_field_read(fields->pid, event), event);

	if (!track)
		return;
	if (track->asleep != ASLEEP && track->state != STATE_UNKNOWN) {
		track->woken_early = states->wake_kind == EVENT_WAKING;
		return;
	}
	/* With no KVM events, an unknown thread may be a running one. */
	if (track->asleep != ASLEEP && !states->kvm)
		return;
	dequeue(states, track);
	track->asleep = ASLEEP_WOKEN;
	move(states, track, event->ts, STATE_WAITING, HOLDER_UNKNOWN);
	if (track->state == STATE_WAITING)
		enqueue(states, track, target_cpu(fields, event));
}

static void on_migrate(struct states *states, const struct dat_event *event)
{
	const struct wake_fields *fields = &states->events->migrate;
	struct track *track = track_of(states, (int32_t)dat_field_read(fields->pid, event), event);

	if (!track || !state_in(track->state, STATES_STOLEN))
		return;
	dequeue(states, track);
	track_split(track, event->ts, track->state, 0);
	enqueue(states, track, target_cpu(fields, event));
}

static void on_scheduler_event(struct states *states, unsigned kind, const struct dat_event *event)
{
	if (kind == EVENT_SWITCH)
		on_switch(states, event);
	else if (kind == EVENT_MIGRATE)
		on_migrate(states, event);
	else if (kind == states->wake_kind && states->switches)
		on_wake(states,
			kind == EVENT_WAKEUP ? &states->events->wakeup : &states->events->waking,
			event);
}

static inline void on_kvm_event(struct states *states, struct track *track,
				const struct dat_event *event)
{
	const unsigned kind = kvm_event_kind(states->events, event);

	if (!(EVENT_BIT(kind) & states->kvm_kinds))
		return;
	if (kind == EVENT_ENTRY)
		on_entry(states, track, event);
	else if (kind == EVENT_EXIT)
		on_exit_event(states, track, event);
	else if (kind >= EVENT_DETAIL)
		on_detail(states, track, event);
	else if (kind == EVENT_HALT_END)
		on_halt_end(states, track, event);
	else if (kind == EVENT_TO_USER || dat_field_read(states->events->fpu_load, event))
		on_user(states, track, event, kind == EVENT_TO_USER);
}

static void track_advance(struct states *states, struct track *track, const struct dat_event *limit)
{
	while (track->backlog.bursts.n) {
		const struct dat_span next = backlog_take(&track->backlog, limit);

		if (next.begin == next.end)
			return;
		for (const struct dat_event *event = next.begin; event < next.end; event++) {
			__builtin_prefetch((const char *)event + PREFETCH_LINES * CACHE_LINE);
			if (states->host->depth != VM_GAPS)
				__builtin_prefetch(dat_event_data(event) +
						   PREFETCH_LINES * CACHE_LINE);
			on_kvm_event(states, track, event);
		}
	}
}

/* Its events wait until something else concerns the thread, and are then taken in together. */
static void on_burst(struct states *states, const struct dat_event *step)
{
	struct track *track = track_of(states, step->pid, step);

	if (!track)
		return;

	const struct dat_span burst = burst_events(step);

	*vector_push(&track->backlog.bursts) = burst;
	for (size_t line = 0; line < PREFETCH_LINES && states->host->depth != VM_GAPS; line++) {
		__builtin_prefetch((const char *)burst.begin + line * CACHE_LINE);
		__builtin_prefetch(dat_event_data(burst.begin) + line * CACHE_LINE);
	}
	__builtin_prefetch(burst.end - 1);
}

/* Takes in the losses that began before `time`, and returns the start of the next one. */
static int64_t losses_take(struct states *states, const GArray *losses, int64_t time)
{
	for (; states->n_losses_seen < losses->len; states->n_losses_seen++) {
		const struct dat_loss *loss =
			&g_array_index(losses, struct dat_loss, states->n_losses_seen);

		if (loss->from >= time)
			return loss->from;
		on_loss(states, loss);
	}
	return INT64_MAX;
}

/* The memory is in the cache of whichever core decoded it. */
static inline void step_prefetch(const struct states *states, const struct dat_event *step)
{
	const uint8_t *start = step_is_burst(states->events, step)
				       ? (const uint8_t *)burst_events(step).begin
				       : dat_event_data(step);

	__builtin_prefetch(start);
	__builtin_prefetch(start + LAST_FIELD_OFFSET);
}

void states_feed(struct states *states, struct dat_batch steps, const GArray *losses)
{
	int64_t next_loss = INT64_MIN;

	for (size_t i = 0; i < steps.n_events; i++) {
		const struct dat_event *step = steps.events[i];

		if (i + 2 * PREFETCH_AHEAD < steps.n_events) {
			__builtin_prefetch(steps.events[i + 2 * PREFETCH_AHEAD]);
			step_prefetch(states, steps.events[i + PREFETCH_AHEAD]);
		}
		if (G_UNLIKELY(step->ts > next_loss))
			next_loss = losses_take(states, losses, step->ts);
		if (step_is_burst(states->events, step))
			on_burst(states, step);
		else
			on_scheduler_event(states, kvm_event_kind(states->events, step), step);
	}
}

void states_advance(struct states *states, int64_t time, const GArray *losses)
{
	losses_take(states, losses, time);
	tracks_advance(states, time);
}

static int compare_threads(const void *a, const void *b)
{
	return COMPARE((*(struct vm_thread *const *)a)->tid, (*(struct vm_thread *const *)b)->tid);
}

static void thread_forget(struct vm_thread *thread)
{
	vector_for_each(interval, &thread->intervals)
		interval->state = STATE_UNKNOWN;
	vector_for_each(exit, &thread->exits)
		exit->complete = false;
}

void states_finish(struct states *states, int64_t end, const GArray *losses)
{
	/* A pass that is given up leaves bursts, whose events may be gone. */
	ptr_array_for_each(struct track, track, states->tracks)
		track->backlog.bursts.n = 0;
	losses_take(states, losses, end);
	ptr_array_for_each(struct track, track, states->tracks) {
		struct vm_thread *thread = track->thread;

		dequeue(states, track);
		track_close_exit(track, states->host, false);
		track_enter(track, MAX(end, vector_last(&thread->intervals)->start), STATE_UNKNOWN,
			    HOLDER_UNKNOWN);
		if (states->host->runs_by_proxy)
			thread_forget(thread);
		vector_shrink(&thread->intervals);
		vector_shrink(&thread->exits);
	}
	g_ptr_array_sort(states->host->threads, compare_threads);
	for (int cpu = 0; cpu < states->n_cpus; cpu++)
		g_ptr_array_unref(states->cpus[cpu].queued);
	g_free(states->cpus);
	g_ptr_array_unref(states->tracks);
	g_free(states);
}
