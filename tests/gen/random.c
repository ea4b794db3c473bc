// SPDX-License-Identifier: LGPL-2.1-or-later
#include "random.h"

#include <math.h>

#include "config.h"

struct rng rng_new(enum rng_stream stream, int index)
{
	struct rng rng = {config.seed};

	rng.state = rng_next(&rng) + ((uint64_t)stream << 32) + index;
	rng.state = rng_next(&rng);
	return rng;
}

uint64_t rng_next(struct rng *rng)
{
	uint64_t z = rng->state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

double rng_uniform(struct rng *rng, double min, double max)
{
	return min + (max - min) * (double)(rng_next(rng) >> 11) * 0x1p-53;
}

int rng_below(struct rng *rng, int limit)
{
	return (int)((rng_next(rng) >> 32) * limit >> 32);
}

bool rng_chance(struct rng *rng, double probability)
{
	return rng_uniform(rng, 0, 1) < probability;
}

int64_t rng_duration(struct rng *rng, struct range range)
{
	double ratio = (double)range.max / (double)range.min;

	return (int64_t)((double)range.min * pow(ratio, rng_uniform(rng, 0, 1)));
}

double rng_normal(struct rng *rng)
{
	double radius = sqrt(-2 * log(1 - rng_uniform(rng, 0, 1)));

	return radius * cos(rng_uniform(rng, 0, 2 * G_PI));
}
