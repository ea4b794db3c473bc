// SPDX-License-Identifier: LGPL-2.1-or-later
#include "workers.h"

#include "config.h"

#define WORKERS_PER_CPU 2 /* a kworker and a program */
#define FIRST_PID 1000

struct pace {
	struct range work, sleep;
};

static const struct pace steady = {{5 * US, 200 * US}, {100 * US, 3 * MS}};
static const struct pace beside_vcpu = {{10 * US, 3 * MS}, {10 * MS, 100 * MS}};
static const struct pace nearly_idle = {{5 * US, 50 * US}, {1 * SECOND, 10 * SECOND}};

static const char *const programs[] = {"stress-ng", "postgres", "rsync", "cc1", "systemd-journal"};

static const struct pace *worker_pace(const struct thread *thread)
{
	if (thread->cpu->id >= config.busy_cpus)
		return &nearly_idle;
	return thread->cpu->n_vcpus ? &beside_vcpu : &steady;
}

static void step_work(struct thread *thread);

static void step_sleep(struct thread *thread)
{
	thread_sleep(thread, STATE_IDLE, thread_draw(thread, worker_pace(thread)->sleep),
		     step_work);
}

static void step_work(struct thread *thread)
{
	thread_after(thread, thread_draw(thread, worker_pace(thread)->work), step_sleep);
}

struct thread *workers_start(struct scheduler *scheduler)
{
	struct machine *machine = &scheduler->host->machine;
	int n_workers = config.host_cpus * WORKERS_PER_CPU;
	struct thread *threads = g_new(struct thread, n_workers);

	for (int i = 0; i < n_workers; i++) {
		struct thread *thread = &threads[i];
		int cpu = i / WORKERS_PER_CPU, pid = FIRST_PID + i;
		const struct task *task =
			i % WORKERS_PER_CPU
				? machine_add_task(machine, pid, "%s",
						   programs[cpu % G_N_ELEMENTS(programs)])
				: machine_add_task(machine, pid, "kworker/%d:1", cpu);

		thread_init(thread, task, &scheduler->cpus[cpu], NULL);
		thread_start_asleep(thread, thread_draw(thread, worker_pace(thread)->sleep),
				    step_work);
	}
	return threads;
}
