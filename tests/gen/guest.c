// SPDX-License-Identifier: LGPL-2.1-or-later
#include "guest.h"

#include "bytes.h"
#include "exits.h"
#include "functions.h"

#define ENTRY_MARGIN_NS 500
#define EXIT_MARGIN_NS 400
#define MIN_EVENT_GAP_NS 20

/* An activity is two events. With those around halts, these make three events a run. */
#define MAX_USUAL_ACTIVITIES 2
#define EXTRA_ACTIVITY_CHANCE 0.28
#define MAX_RUN_EVENTS 10
#define INNER_RUN_CHANCE 0.25

#define IDLE (-1)
#define FIRST_PID 300
#define INNER_VCPU_PID 250
#define LOCAL_TIMER_VECTOR 236
#define TIMER_SOFTIRQ 1
#define HRTIMER_ADDRESS 0xffff8880c7c1e000
#define HRTIMER_NOW_FIELD 1

enum activity {
	ACTIVITY_TIMER,
	ACTIVITY_SOFTIRQ,
	ACTIVITY_SWITCH,
	N_ACTIVITIES
};

/* The events of a run are chosen first, and then spread over it. */
struct run {
	struct guest *guest;
	int cpu, n_events;
	struct event events[MAX_RUN_EVENTS];
	int pids[MAX_RUN_EVENTS];
};

static const char *const task_names[] = {"cyclictest", "redis-server", "java",	   "nginx",
					 "python3",    "fio",	       "memcached"};

static void add_tasks(struct guest *guest, int cpu)
{
	struct task **tasks = guest->cpus[cpu].tasks;

	for (int i = 0; i < TASKS_PER_GUEST_CPU; i++) {
		int number = cpu * TASKS_PER_GUEST_CPU + i;

		tasks[i] = machine_add_task(&guest->machine, FIRST_PID + number, "%s",
					    task_names[number % G_N_ELEMENTS(task_names)]);
	}
	tasks[TASKS_PER_GUEST_CPU - 1]->unlisted = true;
	guest->cpus[cpu].current = IDLE;
}

static struct guest *guest_create(int number, const char *name, int n_cpus)
{
	struct guest *guest = g_new0(struct guest, 1);

	machine_init(&guest->machine, number, name, n_cpus, 1);
	guest->machine.kallsyms = functions_kallsyms();
	guest->rng = rng_new(RNG_GUEST, number);
	guest->cpus = g_new0(struct guest_cpu, n_cpus);
	for (int cpu = 0; cpu < n_cpus; cpu++)
		add_tasks(guest, cpu);
	if (config.truth_files) {
		guest->truth_name = g_strdup_printf("truth-%s.tsv", name);
		guest->truth = output_open(guest->truth_name);
		fputs("cpu\tstored\ttrue_ns\n", guest->truth);
	}
	return guest;
}

struct guest *guest_new(int number, struct machine *host)
{
	g_autofree char *name = g_strdup_printf("vm%d", number - 1);
	struct guest *guest = guest_create(number, name, config.vcpus);

	guest->host = host;
	guest_clock_init(&guest->clock, number, NULL);
	return guest;
}

struct guest *guest_new_inner(int number, struct guest *outer)
{
	struct guest *guest = guest_create(number, "inner", 1);

	guest->host = &outer->machine;
	guest->cpus[0].host_tid = machine_add_task(guest->host, INNER_VCPU_PID, "CPU 0/KVM")->pid;
	guest_clock_init(&guest->clock, number, &outer->clock);
	outer->inner = guest;
	return guest;
}

void guest_free(struct guest *guest)
{
	if (guest->truth)
		output_close(guest->truth, guest->truth_name);
	machine_release(&guest->machine);
	g_free(guest->truth_name);
	g_free(guest->cpus);
	g_free(guest);
}

static struct guest_cpu *run_cpu(const struct run *run)
{
	return &run->guest->cpus[run->cpu];
}

static const struct task *run_task(const struct run *run, int index)
{
	return index == IDLE ? &run->guest->machine.idle[run->cpu] : run_cpu(run)->tasks[index];
}

static void run_add(struct run *run, struct event event)
{
	g_assert(run->n_events < MAX_RUN_EVENTS);
	run->pids[run->n_events] = run_task(run, run_cpu(run)->current)->pid;
	run->events[run->n_events++] = event;
}

/* The current task goes to sleep. */
static void run_switch(struct run *run, int next)
{
	int prev = run_cpu(run)->current;

	run_add(run,
		event_switch(run_task(run, prev), prev == IDLE ? TASK_RUNNING : TASK_INTERRUPTIBLE,
			     run_task(run, next)));
	run_cpu(run)->current = next;
}

static void run_wake_another(struct run *run)
{
	int next = rng_below(&run->guest->rng, TASKS_PER_GUEST_CPU);

	if (next == run_cpu(run)->current)
		next = (next + 1) % TASKS_PER_GUEST_CPU;
	run_add(run, event_wake(SCHED_WAKEUP, run_task(run, next), run->cpu));
	run_switch(run, next);
}

static void run_add_activity(struct run *run)
{
	switch (rng_below(&run->guest->rng, N_ACTIVITIES)) {
	case ACTIVITY_TIMER:
		run_add(run,
			(struct event){HRTIMER_EXPIRE_ENTRY,
				       {{HRTIMER_ADDRESS}, {0}, {symbol_address(SYMBOL_TICK)}}});
		run_add(run, (struct event){HRTIMER_EXPIRE_EXIT, {{HRTIMER_ADDRESS}}});
		break;
	case ACTIVITY_SOFTIRQ:
		run_add(run, (struct event){SOFTIRQ_ENTRY, {{TIMER_SOFTIRQ}}});
		run_add(run, (struct event){SOFTIRQ_EXIT, {{TIMER_SOFTIRQ}}});
		break;
	default:
		run_wake_another(run);
	}
}

static void run_record(struct run *run, int index, int64_t time)
{
	struct guest *guest = run->guest;
	struct event *event = &run->events[index];
	uint64_t stored = guest_clock_read(&guest->clock, time);

	if (event->type == HRTIMER_EXPIRE_ENTRY)
		event->fields[HRTIMER_NOW_FIELD].number = stored;
	machine_record(&guest->machine, &guest->machine.rings[BUFFER_TOP][run->cpu], stored,
		       run->pids[index], event);
	if (guest->truth)
		fprintf(guest->truth, "%d\t%" PRIu64 "\t%" PRId64 "\n", run->cpu, stored, time);
}

/* Uniformly over [first, last], in order, and never closer than the minimum gap. */
static void run_spread(struct run *run, int64_t first, int64_t last)
{
	int slack = (int)(last - first) - run->n_events * MIN_EVENT_GAP_NS;
	int delays[MAX_RUN_EVENTS] = {0};

	for (int i = 0; i < run->n_events; i++) {
		int delay = rng_below(&run->guest->rng, slack), at = i;

		for (; at > 0 && delays[at - 1] > delay; at--)
			delays[at] = delays[at - 1];
		delays[at] = delay;
	}
	for (int i = 0; i < run->n_events; i++)
		run_record(run, i, first + delays[i] + (int64_t)i * MIN_EVENT_GAP_NS);
}

void guest_run(struct guest *guest, int cpu, int64_t entry, int64_t exit, bool halts)
{
	int n_activities = rng_below(&guest->rng, MAX_USUAL_ACTIVITIES + 1);
	struct run run = {.guest = guest, .cpu = cpu};

	n_activities += rng_chance(&guest->rng, EXTRA_ACTIVITY_CHANCE);
	if (guest->cpus[cpu].current == IDLE) {
		run_add(&run, (struct event){LOCAL_TIMER_ENTRY, {{LOCAL_TIMER_VECTOR}}});
		run_wake_another(&run);
	}
	while (n_activities--)
		run_add_activity(&run);
	if (halts)
		run_switch(&run, IDLE);
	run_spread(&run, entry + ENTRY_MARGIN_NS, exit - EXIT_MARGIN_NS);

	if (guest->inner && cpu == 0 && rng_chance(&guest->inner->rng, INNER_RUN_CHANCE))
		guest_run(guest->inner, 0, entry, exit, halts);
}

void guest_add_sync_options(struct guest *guest, int64_t end)
{
	struct machine *machine = &guest->machine;
	g_autoptr(GString) payload = g_string_new(NULL);
	int n_listed = config.no_map ? 0 : machine->n_cpus;

	bytes_add_string(payload, machine->name);
	bytes_add_int(payload, machine->trace_id, 8);
	bytes_add_int(payload, n_listed, 4);
	for (int cpu = 0; cpu < n_listed; cpu++) {
		bytes_add_int(payload, cpu, 4);
		bytes_add_int(payload, guest->cpus[cpu].host_tid, 4);
	}
	option_add(guest->host->options, OPTION_GUEST, payload);
	guest_clock_add_time_shift(&guest->clock, machine->options, guest->host->trace_id,
				   machine->n_cpus, end);
}
