// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/rate.h"

#include "base/parallel.h"
#include "clock/knots.h"
#include "clock/tracker.h"

/* As VMX stores a guest's TSC ratio. */
#define RATE_FRACTION_BITS 48

void clock_rate_apply(struct clock_rate rate, int64_t *times, size_t n)
{
	struct clock_sample sample = {.ratio = rate.ratio, .fraction_bits = rate.fraction_bits};
	struct clock_table table = {&sample, 1};

	if (rate.ratio != 1)
		knots_apply(&table, times, n);
}

static void scale_cpu(void *context, size_t cpu)
{
	const struct scaled_sides *scaled = context;
	const struct clock_events events = scaled->sides.cpus[cpu];
	int64_t *times = g_memdup2(events.at, events.n * sizeof(*times));

	clock_rate_apply(scaled->rate, times, events.n);
	scaled->copies[cpu] = (struct clock_events){times, events.n};
}

void scaled_sides_init(struct scaled_sides *scaled, const struct clock_sides *sides, double rate)
{
	*scaled = (struct scaled_sides){.sides = *sides, .rate = {.ratio = 1}};
	if (!sides->units_may_differ || fabs(rate - 1) <= MAX_DRIFT)
		return;
	scaled->rate =
		(struct clock_rate){(uint64_t)ldexp(rate, RATE_FRACTION_BITS), RATE_FRACTION_BITS};
	scaled->copies = g_new(struct clock_events, sides->n_cpus);
	parallel_for(sides->n_cpus, scale_cpu, NULL, scaled);
	scaled->sides.cpus = scaled->copies;
}

void scaled_sides_clear(struct scaled_sides *scaled)
{
	for (size_t i = 0; scaled->copies && i < scaled->sides.n_cpus; i++)
		g_free((void *)scaled->copies[i].at);
	g_clear_pointer(&scaled->copies, g_free);
}

int64_t scaled_time(const struct scaled_sides *scaled, int64_t guest_time)
{
	clock_rate_apply(scaled->rate, &guest_time, 1);
	return guest_time;
}
