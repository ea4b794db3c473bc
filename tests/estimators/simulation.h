// SPDX-License-Identifier: LGPL-2.1-or-later
/* A guest whose true clock is known, as the arrays that the estimators take. */
#pragma once

#include "clock/align.h"
#include "clock/refine.h"
#include "unit.h"

#define MAX_VCPUS 4

/* The host time at which every simulation starts. */
#define START (5000 * SECOND)

/* At `time` after the start, the vCPUs stop for `pause`, and the offset then is `jump` higher. */
struct jump {
	int64_t time, pause, jump;
};

struct scenario {
	uint32_t seed;
	size_t n_vcpus;
	int64_t length;
	int64_t offset; /* host minus guest, at the start */
	double drift_ppm;
	double wander;	   /* the amplitude of a sine of five seconds */
	int64_t skew;	   /* added to the offset for each vCPU */
	int64_t latency;   /* from an entry to the first event, and from the last to the exit */
	int64_t exit_cost; /* the shortest gap */
	struct jump jumps[2];
	bool never_halts;
	int64_t tick;  /* unless 0, a halt lasts until the next multiple of this */
	bool is_exact; /* every run is the same */
};

struct simulation {
	struct scenario scenario;
	GRand *random;
	/* Each prior has a sample every 100 ms: biased, noisy, and now and then far off. */
	struct clock_vcpu vcpus[MAX_VCPUS];
	GArray *gaps[MAX_VCPUS], *events[MAX_VCPUS], *priors[MAX_VCPUS];
	GArray *truths[MAX_VCPUS]; /* the events' host times */
};

/* Two vCPUs that halt often, for a second, with 30 ppm of drift and some wander. */
struct scenario usual_scenario(uint32_t seed);

struct simulation *simulate(struct scenario scenario);
void simulation_free(struct simulation *simulation);

typedef struct simulation Simulation;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Simulation, simulation_free)

int64_t true_offset(const struct scenario *scenario, size_t vcpu, int64_t host_time);

struct score {
	size_t n_outside;
	int64_t worst_error;
};

/* Fails unless every table rises on both clocks. */
void assert_rises(const struct clock_shift *shift);

/* Over all events. */
struct score score_shift(const struct simulation *simulation, const struct clock_shift *shift);

/* For a shift that applies once the events are in the host's unit. */
struct score score_scaled(const struct simulation *simulation, struct clock_rate rate,
			  const struct clock_shift *shift);

/* Valid, but short, with equal times, and with times as far apart as they can be. */
struct simulation *simulate_nonsense(uint32_t seed);
