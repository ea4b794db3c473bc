// SPDX-License-Identifier: LGPL-2.1-or-later
/* Seeded random numbers (SplitMix64). */
#ifndef GEN_RANDOM_H
#define GEN_RANDOM_H

#include "util.h"

struct rng {
	uint64_t state;
};

/* Nanoseconds, drawn log-uniformly. */
struct range {
	int64_t min, max;
};

/* Each purpose has its own stream, so that noise or lost events change nothing else. */
enum rng_stream {
	RNG_HOST,
	RNG_LOSS,
	RNG_TRACE_ID,
	RNG_GUEST,
	RNG_CLOCK,
	RNG_FUNCTION
};

struct rng rng_new(enum rng_stream stream, int index);
uint64_t rng_next(struct rng *rng);
double rng_uniform(struct rng *rng, double min, double max);
int rng_below(struct rng *rng, int limit);
bool rng_chance(struct rng *rng, double probability);
int64_t rng_duration(struct rng *rng, struct range range);
double rng_normal(struct rng *rng);

#endif
