// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock.h"

#include <math.h>

#include "bytes.h"
#include "config.h"
#include "machine.h"

#define MIN_DRIFT_PPM 12
#define MAX_DRIFT_PPM 30
#define MIN_WANDER_PERIOD_NS 4e9
#define MAX_WANDER_PERIOD_NS 8e9
#define MIN_UPTIME_NS 1e11
#define MAX_UPTIME_NS 1e12
#define VMX_FRACTION_BITS 48
#define TIME_SHIFT_INTERPOLATE 1

typedef unsigned __int128 u128;

/* ns = ticks * mult >> shift */
struct tsc_rate {
	uint32_t mult, shift;
};

static struct tsc_rate tsc_rate(void)
{
	static struct tsc_rate rate;

	if (!config.tsc_khz)
		return (struct tsc_rate){1, 0};
	/* libtracecmd reads a mult of 2^31 or more as negative. */
	for (uint32_t shift = 32; !rate.mult; shift--) {
		uint64_t mult = ((uint64_t)MS << shift) / config.tsc_khz;

		if (mult <= INT32_MAX)
			rate = (struct tsc_rate){mult, shift};
	}
	return rate;
}

const char *clock_name(void)
{
	return config.tsc_khz ? "x86-tsc" : "local";
}

void clock_add_tsc2nsec(GString *options)
{
	g_autoptr(GString) payload = g_string_new(NULL);

	if (!config.tsc_khz)
		return;
	bytes_add_int(payload, tsc_rate().mult, 4);
	bytes_add_int(payload, tsc_rate().shift, 4);
	bytes_add_int(payload, 0, 8);
	option_add(options, OPTION_TSC2NSEC, payload);
}

uint64_t host_clock_read(int64_t time)
{
	struct tsc_rate rate = tsc_rate();

	if (!config.tsc_khz)
		return time;
	return (((u128)time << rate.shift) + rate.mult - 1) / rate.mult;
}

int64_t host_clock_to_ns(uint64_t stored)
{
	struct tsc_rate rate = tsc_rate();

	return (int64_t)((u128)stored * rate.mult >> rate.shift);
}

/* What the clock would show without its offset. */
static uint64_t scale(const struct guest_clock *clock, uint64_t parent_reading)
{
	return (u128)parent_reading * clock->ratio >> clock->fraction_bits;
}

static int64_t offset_at(const struct guest_clock *clock, int64_t time)
{
	double elapsed = (double)(time - START_TIME);
	double angle = clock->wander_phase + 2 * G_PI * elapsed / clock->wander_period_ns;
	double moved_ns = clock->drift_ppm * 1e-6 * elapsed + config.wander_ns * sin(angle);

	return clock->base + llround(moved_ns * clock->units_per_ns);
}

uint64_t guest_clock_read(const struct guest_clock *clock, int64_t time)
{
	uint64_t parent =
		clock->parent ? guest_clock_read(clock->parent, time) : host_clock_read(time);

	return scale(clock, parent) - offset_at(clock, time);
}

void guest_clock_init(struct guest_clock *clock, int number, const struct guest_clock *parent)
{
	*clock = (struct guest_clock){
		.parent = parent,
		.ratio = 1,
		.units_per_ns = config.tsc_khz ? (double)config.tsc_khz / MS : 1,
		.rng = rng_new(RNG_CLOCK, number),
	};
	if (parent) {
		clock->units_per_ns = parent->units_per_ns;
	} else if (config.scale != 0 && config.scale != 1) {
		clock->ratio = llround(ldexp(config.scale, VMX_FRACTION_BITS));
		clock->fraction_bits = VMX_FRACTION_BITS;
		clock->units_per_ns *= config.scale;
	}
	clock->drift_ppm = rng_uniform(&clock->rng, MIN_DRIFT_PPM, MAX_DRIFT_PPM);
	if (!isnan(config.drift_ppm))
		clock->drift_ppm = config.drift_ppm;
	clock->wander_period_ns =
		rng_uniform(&clock->rng, MIN_WANDER_PERIOD_NS, MAX_WANDER_PERIOD_NS);
	clock->wander_phase = rng_uniform(&clock->rng, 0, 2 * G_PI);

	double uptime_ns = rng_uniform(&clock->rng, MIN_UPTIME_NS, MAX_UPTIME_NS);

	clock->base = (int64_t)guest_clock_read(clock, START_TIME) -
		      llround(uptime_ns * clock->units_per_ns);
}

static int64_t sample_error(struct guest_clock *clock)
{
	double error_ns = config.bias_ns + config.jitter_ns * rng_normal(&clock->rng);

	if (rng_chance(&clock->rng, config.outlier_rate))
		error_ns += rng_chance(&clock->rng, 0.5) ? config.outlier_ns : -config.outlier_ns;
	return llround(error_ns * clock->units_per_ns);
}

void guest_clock_add_time_shift(struct guest_clock *clock, GString *options, uint64_t peer_id,
				int n_cpus, int64_t end)
{
	g_autoptr(GString) payload = g_string_new(NULL);
	int64_t period = llround(config.sample_ms * MS);
	int64_t n_samples = (end - START_TIME) / period + 2;

	if (config.samples) {
		n_samples = config.samples;
		period = (end - START_TIME) / (n_samples - 1) + 1;
	}
	bytes_add_int(payload, peer_id, 8);
	bytes_add_int(payload, config.scale != 0 ? 0 : TIME_SHIFT_INTERPOLATE, 4);
	bytes_add_int(payload, n_cpus, 4);
	for (int cpu = 0; cpu < n_cpus; cpu++) {
		bytes_add_int(payload, n_samples, 4);
		for (int64_t i = 0; i < n_samples; i++)
			bytes_add_int(payload, guest_clock_read(clock, START_TIME + i * period), 8);
		for (int64_t i = 0; i < n_samples; i++)
			bytes_add_int(
				payload,
				offset_at(clock, START_TIME + i * period) + sample_error(clock), 8);
		for (int64_t i = 0; i < n_samples; i++)
			bytes_add_int(payload, clock->ratio, 8);
	}
	for (int64_t i = 0; i < n_cpus * n_samples; i++)
		bytes_add_int(payload, clock->fraction_bits, 8);
	option_add(options, OPTION_TIME_SHIFT, payload);
}
