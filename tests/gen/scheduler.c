// SPDX-License-Identifier: LGPL-2.1-or-later
#include "scheduler.h"

#include "config.h"

#define TIME_SLICE_NS (1 * MS)
#define INTERRUPT_AFTER_EXIT_NS 100
#define THROTTLE_CHANCE 0.001	    /* at each entry */
#define MOVE_RUNNABLE_CHANCE 0.0005 /* at each entry */
#define MOVE_ON_WAKEUP_CHANCE 0.01
#define PLAIN_RUNNABLE_CHANCE 0.5 /* KVM's own yield leaves without the preempted bit */

static const struct range waking_to_wakeup = {300, 3 * US};
static const struct range idle_exit_latency = {1 * US, 30 * US};
static const struct range throttled = {50 * US, 2 * MS};
static const struct range moving = {3 * US, 30 * US};

void scheduler_init(struct scheduler *scheduler, struct host *host)
{
	scheduler->host = host;
	scheduler->cpus = g_new0(struct host_cpu, config.host_cpus);
	for (int id = 0; id < config.host_cpus; id++)
		scheduler->cpus[id] = (struct host_cpu){.scheduler = scheduler, .id = id};
}

void scheduler_release(struct scheduler *scheduler)
{
	for (int id = 0; id < config.host_cpus; id++)
		g_queue_clear(&scheduler->cpus[id].queue);
	g_free(scheduler->cpus);
}

static const struct task *cpu_task(const struct host_cpu *cpu, const struct thread *thread)
{
	return thread ? thread->task : &cpu->scheduler->host->machine.idle[cpu->id];
}

static int cpu_holder(const struct host_cpu *cpu)
{
	return cpu_task(cpu, cpu->current)->pid;
}

static bool cpu_trace(struct host_cpu *cpu, struct event event)
{
	return host_trace(cpu->scheduler->host, cpu->id, cpu_holder(cpu), event);
}

static struct thread *cpu_next(const struct host_cpu *cpu)
{
	for (GList *link = cpu->queue.head; link; link = link->next)
		if (!((struct thread *)link->data)->parked)
			return link->data;
	return NULL;
}

/* Hands the CPU to the next thread, or to the idle task. */
static void cpu_switch(struct host_cpu *cpu, int prev_state)
{
	struct thread *next = cpu_next(cpu);

	cpu_trace(cpu, event_switch(cpu_task(cpu, cpu->current), prev_state, cpu_task(cpu, next)));
	cpu->current = next;
	cpu->current_since = cpu->scheduler->host->now;
	if (next) {
		g_queue_remove(&cpu->queue, next);
		thread_set_state(next, STATE_HYPERVISOR);
		next->resume(next);
	}
	/* Those still queued now wait for a new holder. */
	for (GList *link = cpu->queue.head; link; link = link->next) {
		struct thread *queued = link->data;

		if (queued->log)
			thread_set_state(queued, queued->log->state);
	}
}

static void cpu_leave_idle(struct timer *timer)
{
	struct host_cpu *cpu = container_of(timer, struct host_cpu, leave_idle);

	cpu->leaving_idle = false;
	cpu_switch(cpu, TASK_RUNNING);
}

static void cpu_kick(struct host_cpu *cpu)
{
	struct host *host = cpu->scheduler->host;

	if (cpu->current || cpu->leaving_idle)
		return;
	cpu->leaving_idle = true;
	host_schedule(host, &cpu->leave_idle, rng_duration(&host->rng, idle_exit_latency),
		      cpu_leave_idle);
}

static void thread_place(struct thread *thread, struct host_cpu *cpu)
{
	if (thread->log) {
		if (thread->cpu)
			thread->cpu->n_vcpus--;
		cpu->n_vcpus++;
	}
	thread->cpu = cpu;
}

void thread_init(struct thread *thread, const struct task *task, struct host_cpu *cpu,
		 struct state_log *log)
{
	*thread = (struct thread){.host = cpu->scheduler->host, .task = task, .log = log};
	thread_place(thread, cpu);
}

static void thread_run_step(struct timer *timer)
{
	struct thread *thread = container_of(timer, struct thread, timer);

	thread->step(thread);
}

void thread_after(struct thread *thread, int64_t delay, thread_step *step)
{
	thread->step = step;
	host_schedule(thread->host, &thread->timer, delay, thread_run_step);
}

int64_t thread_draw(struct thread *thread, struct range range)
{
	return rng_duration(&thread->host->rng, range);
}

bool thread_chance(struct thread *thread, double probability)
{
	return rng_chance(&thread->host->rng, probability);
}

bool thread_trace(struct thread *thread, struct event event)
{
	g_assert(thread->cpu->current == thread);
	return cpu_trace(thread->cpu, event);
}

void thread_set_state(struct thread *thread, enum state state)
{
	bool asleep = state == STATE_IDLE || state == STATE_BLOCKED;
	bool queued = state == STATE_PREEMPTED || state == STATE_WAITING;

	if (!thread->log)
		return;
	state_log_close(thread->log, thread->host->first_event, thread->host->now);
	state_log_open(thread->log, state, asleep ? NONE : thread->cpu->id,
		       queued ? cpu_holder(thread->cpu) : NONE);
}

bool thread_has_rivals(const struct thread *thread)
{
	return cpu_next(thread->cpu);
}

static void thread_enqueue(struct thread *thread, enum state state)
{
	g_queue_push_tail(&thread->cpu->queue, thread);
	thread_set_state(thread, state);
	if (!thread->parked)
		cpu_kick(thread->cpu);
}

/*
 * A CPU to log an event about a thread that is not running: its own, or the next that is outside
 * a guest. If all are inside one, returns NULL, and the current step is repeated after an exit.
 */
static struct host_cpu *thread_find_waker(struct thread *thread)
{
	struct host_cpu *own = thread->cpu;

	for (int i = 0; i < config.host_cpus; i++) {
		struct host_cpu *cpu = &own->scheduler->cpus[(own->id + i) % config.host_cpus];

		if (!cpu->current || !cpu->current->in_guest)
			return cpu;
	}
	g_assert(own->current);
	thread_after(thread,
		     MAX(own->current->timer.due - thread->host->now, 0) + INTERRUPT_AFTER_EXIT_NS,
		     thread->step);
	return NULL;
}

/* Moves a vCPU to a random CPU, unless that would crowd it while others have no vCPU. */
static void thread_try_move(struct thread *thread, struct host_cpu *waker)
{
	struct host_cpu *from = thread->cpu;
	struct host_cpu *to =
		&from->scheduler->cpus[rng_below(&thread->host->rng, config.busy_cpus)];
	bool all_taken = config.guests * config.vcpus >= config.busy_cpus;

	if (to == from || to->n_vcpus >= from->n_vcpus + all_taken)
		return;
	cpu_trace(waker, event_migrate(thread->task, from->id, to->id));
	thread_place(thread, to);
}

static void step_wakeup(struct thread *thread)
{
	struct host_cpu *waker = thread_find_waker(thread);

	if (!waker)
		return;
	if (thread->log && thread_chance(thread, MOVE_ON_WAKEUP_CHANCE))
		thread_try_move(thread, waker);
	cpu_trace(waker, event_wake(SCHED_WAKEUP, thread->task, thread->cpu->id));
	thread_enqueue(thread, STATE_WAITING);
}

static void step_waking(struct thread *thread)
{
	struct host_cpu *waker = thread_find_waker(thread);

	if (!waker)
		return;
	cpu_trace(waker, event_wake(SCHED_WAKING, thread->task, thread->cpu->id));
	thread_after(thread, thread_draw(thread, waking_to_wakeup), step_wakeup);
}

void thread_start_asleep(struct thread *thread, int64_t delay, thread_step *resume)
{
	thread->resume = resume;
	thread_after(thread, delay, step_waking);
}

void thread_sleep(struct thread *thread, enum state state, int64_t duration, thread_step *resume)
{
	cpu_switch(thread->cpu, state == STATE_IDLE ? TASK_INTERRUPTIBLE : TASK_UNINTERRUPTIBLE);
	thread_set_state(thread, state);
	thread_start_asleep(thread, duration, resume);
}

static void step_unpark(struct thread *thread)
{
	thread->parked = false;
	cpu_kick(thread->cpu);
}

static void step_move(struct thread *thread)
{
	struct host_cpu *from = thread->cpu, *waker = thread_find_waker(thread);

	if (!waker)
		return;
	thread_try_move(thread, waker);
	if (thread->cpu != from) {
		g_queue_remove(&from->queue, thread);
		thread_enqueue(thread, STATE_PREEMPTED);
	}
	step_unpark(thread);
}

static void thread_park(struct thread *thread, struct range duration, thread_step *step)
{
	thread->parked = true;
	thread_after(thread, thread_draw(thread, duration), step);
}

/* Host tasks get the CPU at once; other vCPUs at the end of the slice. */
static bool thread_is_preempted(const struct thread *thread)
{
	const struct thread *next = cpu_next(thread->cpu);

	return next &&
	       (!next->log || thread->host->now - thread->cpu->current_since >= TIME_SLICE_NS);
}

bool thread_maybe_yield(struct thread *thread, thread_step *resume)
{
	if (thread_chance(thread, THROTTLE_CHANCE))
		thread_park(thread, throttled, step_unpark);
	else if (thread_chance(thread, MOVE_RUNNABLE_CHANCE))
		thread_park(thread, moving, step_move);
	else if (!thread_is_preempted(thread))
		return false;

	thread->resume = resume;
	cpu_switch(thread->cpu,
		   thread_chance(thread, PLAIN_RUNNABLE_CHANCE) ? TASK_RUNNING : TASK_PREEMPTED);
	thread_enqueue(thread, STATE_PREEMPTED);
	return true;
}
