// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The clocks. True time is the host's, in nanoseconds. What a file stores is in its clock's units:
 * nanoseconds, or TSC ticks.
 */
#ifndef GEN_CLOCK_H
#define GEN_CLOCK_H

#include "random.h"

#define START_TIME (5000 * SECOND)

/* stored = scaled time of the parent - (base + drift + wander) */
struct guest_clock {
	const struct guest_clock *parent; /* NULL for a guest of the host */
	uint64_t ratio;
	int fraction_bits;
	double units_per_ns;
	int64_t base;
	double drift_ppm, wander_period_ns, wander_phase;
	struct rng rng;
};

const char *clock_name(void);
void clock_add_tsc2nsec(GString *options);

/* The first reading of the host's clock at or after a true time, and its inverse. */
uint64_t host_clock_read(int64_t time);
int64_t host_clock_to_ns(uint64_t stored);

void guest_clock_init(struct guest_clock *clock, int number, const struct guest_clock *parent);
uint64_t guest_clock_read(const struct guest_clock *clock, int64_t time);
/* Adds a TIME_SHIFT option whose samples span START_TIME to end. */
void guest_clock_add_time_shift(struct guest_clock *clock, GString *options, uint64_t peer_id,
				int n_cpus, int64_t end);

#endif
