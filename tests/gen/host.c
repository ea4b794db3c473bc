// SPDX-License-Identifier: LGPL-2.1-or-later
#include "host.h"

#include "clock.h"
#include "config.h"
#include "functions.h"

#define MIN_LOST_EVENTS 20
#define MAX_LOST_EVENTS 200

static const struct range between_calls = {20, 200};

void host_init(struct host *host)
{
	*host = (struct host){
		.rng = rng_new(RNG_HOST, 0),
		.function_rng = rng_new(RNG_FUNCTION, 0),
		.agenda = g_ptr_array_new(),
		.now = START_TIME,
		.first_event = INT64_MAX,
		.losses = g_array_new(FALSE, FALSE, sizeof(struct loss)),
		.loss_rng = rng_new(RNG_LOSS, 0),
	};
	machine_init(&host->machine, 0, "host", config.host_cpus,
		     config.instance ? MAX_BUFFERS : 1);
	if (config.symbols)
		host->machine.kallsyms = functions_kallsyms();
}

void host_release(struct host *host)
{
	machine_release(&host->machine);
	g_ptr_array_unref(host->agenda);
	g_array_unref(host->losses);
}

void host_schedule(struct host *host, struct timer *timer, int64_t delay, timer_step *step)
{
	*timer = (struct timer){host->now + delay, step};
	agenda_push(host->agenda, timer);
}

void host_step(struct host *host)
{
	struct timer *timer = agenda_pop(host->agenda);

	host->now = MAX(host->now, timer->due);
	timer->step(timer);
}

bool host_pace_losses(struct host *host, double progress)
{
	int n_begun = (int)host->losses->len;

	host->loss_wanted = !host->losing && n_begun < config.lost &&
			    progress * (config.lost + 1) >= n_begun + 1;
	return !host->losing && n_begun == config.lost;
}

static void loss_begin(struct host *host, enum buffer buffer, int cpu)
{
	struct ring *ring = &host->machine.rings[buffer][cpu];
	struct loss loss = {
		.buffer = buffer,
		.cpu = cpu,
		.n_events = MIN_LOST_EVENTS +
			    rng_below(&host->loss_rng, MAX_LOST_EVENTS - MIN_LOST_EVENTS),
		.counted = host->losses->len % 2 == 0,
		.before = host_clock_to_ns(ring->time),
	};

	g_array_append_val(host->losses, loss);
	host->loss_wanted = false;
	host->losing = ring;
	host->left_to_lose = loss.n_events;
}

static void loss_end(struct host *host)
{
	struct loss *loss = &g_array_index(host->losses, struct loss, host->losses->len - 1);

	loss->after = host->now;
	ring_mark_lost(host->losing, loss->n_events, loss->counted);
	host->losing = NULL;
}

static bool host_record(struct host *host, int cpu, int pid, struct event event)
{
	bool is_kvm = event_is_kvm(event.type);
	enum buffer buffer = is_kvm && config.instance ? BUFFER_INSTANCE : BUFFER_TOP;
	struct ring *ring = &host->machine.rings[buffer][cpu];
	uint64_t stored = host_clock_read(host->now + 1);

	host->now = host_clock_to_ns(stored);
	if (config.no_sched && !is_kvm)
		return false;

	/* Losses begin where a vCPU runs, since that is where they matter. */
	if (host->loss_wanted && is_kvm)
		loss_begin(host, buffer, cpu);
	if (host->losing && ring == host->losing) {
		if (host->left_to_lose-- > 0)
			return false;
		loss_end(host);
	}

	machine_record(&host->machine, ring, stored, pid, &event);
	host->first_event = MIN(host->first_event, host->now);
	host->last_event = host->now;
	return true;
}

bool host_trace(struct host *host, int cpu, int pid, struct event event)
{
	/* Before an exit, the CPU is in the guest. */
	for (int i = 0; i < config.functions && event.type != KVM_EXIT; i++) {
		host->now += rng_duration(&host->function_rng, between_calls);
		host_record(host, cpu, pid, function_call_draw(&host->function_rng));
	}
	return host_record(host, cpu, pid, event);
}
