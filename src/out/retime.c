// SPDX-License-Identifier: LGPL-2.1-or-later
#include "out/retime.h"

#include <math.h>

#include "base/array.h"
#include "base/parallel.h"
#include "clock/knots.h"
#include "out/polyline.h"
#include "out/stock.h"
#include "session/clocks.h"
#include "session/stored_times.h"

/* What a file may spend on matching the rounding of the applied clock: 2 MiB. */
#define MAX_EXACT_SAMPLES 65536
#define CHUNK_TIMES 4096

/* One CPU's events, of all buffers. */
struct lane {
	int64_t *stored; /* rising */
	int64_t *wanted;
	size_t n;
	int64_t error;
};

struct job {
	const struct machine *machine;
	struct lane *lanes;
	size_t n_lanes;

	/* What is being tried or fitted. */
	bool for_stock;
	const struct clock_map *map;
	struct clock_map base;
	struct clock_shift *shift;
};

static long double rate_of(struct clock_scale scale)
{
	return ldexpl(scale.mult, -(int)scale.shift) / scale.divisor;
}

/* The closest that TSC2NSEC can say to every reader, moved to be right amid the events. */
static struct clock_scale scale_round(struct clock_scale exact, const struct census *census,
				      int64_t *error)
{
	const long double rate = rate_of(exact);
	struct clock_scale scale = {.shift = STOCK_MAX_SHIFT, .divisor = 1};

	if (exact.divisor == 1 && exact.mult <= STOCK_MAX_MULT && exact.shift <= STOCK_MAX_SHIFT)
		return exact;
	while (scale.shift && roundl(ldexpl(rate, (int)scale.shift)) > STOCK_MAX_MULT)
		scale.shift--;
	scale.mult = CLAMP(roundl(ldexpl(rate, (int)scale.shift)), 1, STOCK_MAX_MULT);

	const bool any = census->first_ts <= census->last_ts;
	const long double half = any ? (census->last_ts - census->first_ts) / 2.0L : 0;
	const long double middle = any ? census->first_ts + half - exact.offset : 0;
	const long double lag = (rate - rate_of(scale)) / rate;
	const long double lag_amid = roundl(middle * lag);

	scale.offset = clock_saturate(exact.offset + (__int128)lag_amid);
	*error +=
		clock_saturate((__int128)ceill(fabsl(middle * lag - lag_amid) + fabsl(half * lag)));
	return scale;
}

static void scales_find(struct retiming *retiming, const struct machine *machine)
{
	const struct clock_scale applied = machine->clock.scale;

	retiming->stock.scale = scale_round(applied, &machine->census, &retiming->stock_error);
	retiming->own.scale = applied.divisor == 1 ? applied : retiming->stock.scale;
	retiming->own_error = applied.divisor == 1 ? 0 : retiming->stock_error;
}

static void scales_inherit(struct retiming *retiming, const struct retiming *host, int64_t offset)
{
	retiming->own = host->own;
	retiming->own.scale.offset = clock_saturate(host->own.scale.offset + offset);
	retiming->stock.scale = host->stock.scale;
	retiming->stock.scale.offset = clock_saturate(host->stock.scale.offset + offset);
}

static bool lanes_read(struct job *job, const struct progress *progress)
{
	g_autofree struct stored_times *all = g_new0(struct stored_times, job->n_lanes);
	const bool whole = stored_times_read(all, job->machine, NULL, progress);

	for (size_t cpu = 0; cpu < job->n_lanes; cpu++) {
		int64_t *times = all[cpu].times.at;
		size_t n = MIN(all[cpu].times.n, 1);

		for (size_t i = 1; i < all[cpu].times.n; i++)
			if (times[i] > times[n - 1])
				times[n++] = times[i];
		job->lanes[cpu] = (struct lane){.stored = times, .n = n};
	}
	return whole;
}

static void lane_want_applied(void *context, size_t cpu)
{
	const struct job *job = context;
	struct lane *lane = &job->lanes[cpu];

	lane->wanted = huge_new(int64_t, lane->n);
	if (lane->n)
		memcpy(lane->wanted, lane->stored, lane->n * sizeof(*lane->stored));
	clock_map_apply_all(&job->machine->clock, (int)cpu, lane->wanted, lane->n,
			    sizeof(*lane->wanted));
}

/* We keep a CPU's time from falling as we read; for stock readers the samples must do that. */
static void lane_want_rising(void *context, size_t cpu)
{
	const struct lane *lane = &((struct job *)context)->lanes[cpu];

	for (size_t i = 1; i < lane->n; i++)
		lane->wanted[i] = MAX(lane->wanted[i], lane->wanted[i - 1]);
}

static void lane_try(void *context, size_t cpu)
{
	const struct job *job = context;
	struct lane *lane = &job->lanes[cpu];
	int64_t times[CHUNK_TIMES], error = 0;

	for (size_t done = 0; done < lane->n; done += CHUNK_TIMES) {
		const size_t n = MIN(CHUNK_TIMES, lane->n - done);

		memcpy(times, lane->stored + done, n * sizeof(*times));
		if (!job->for_stock)
			clock_map_apply_all(job->map, (int)cpu, times, n, sizeof(*times));
		else if (!stock_apply_all(job->map, (int)cpu, times, n))
			error = RETIMING_NONSENSE;
		for (size_t i = 0; i < n; i++)
			error = MAX(error, ABS(times[i] - lane->wanted[done + i]));
	}
	lane->error = error;
}

static int64_t job_try(struct job *job)
{
	int64_t error = 0;

	parallel_for(job->n_lanes, lane_try, NULL, job);
	for (size_t cpu = 0; cpu < job->n_lanes; cpu++)
		error = MAX(error, job->lanes[cpu].error);
	return error;
}

static void lane_fit(void *context, size_t cpu)
{
	const struct job *job = context;
	const struct lane *lane = &job->lanes[cpu];

	job->shift->tables[cpu] = polyline_fit(
		&(struct polyline_goal){lane->stored, lane->wanted, lane->n, &job->base,
					job->for_stock ? 0 : MAX_EXACT_SAMPLES / job->n_lanes});
}

static int64_t job_fit(struct job *job, struct clock_shift *shift)
{
	clock_shift_clear(shift);
	*shift = knots_new_shift(job->n_lanes);
	job->shift = shift;
	parallel_for(job->n_lanes, lane_fit, NULL, job);
	return job_try(job);
}

/* The samples that the applied clock itself rests on, from stored times to those of `base`. */
static struct clock_shift shift_applied(const struct session *session,
					const struct machine *machine, const struct clock_map *base)
{
	const struct clock_shift *correction = &machine->alignment.correction;
	const bool corrected = session_own_clock(session) == OWN_REFINED && correction->n_tables;
	const struct clock_shift *source =
		corrected ? correction : &machine->file->time_shift.shift;
	const struct clock_map nominal = machine_own_clock(session, machine, OWN_NOMINAL);
	struct clock_shift shift = knots_new_shift(machine->file->n_cpus);

	shift.interpolate = source->interpolate;
	for (int cpu = 0; cpu < machine->file->n_cpus; cpu++) {
		const struct clock_table *from = clock_shift_table(source, cpu);
		struct clock_table *table = &shift.tables[cpu];

		table->samples = g_memdup2(from->samples, from->n_samples * sizeof(*from->samples));
		table->n_samples = from->n_samples;
		for (size_t i = 0; corrected && i < table->n_samples; i++) {
			const int64_t time = clock_map_invert(&nominal, cpu, from->samples[i].time);
			const int64_t host_time = clock_map_invert(
				base, 0, clock_map_apply(&machine->clock, cpu, time));

			table->samples[i] =
				(struct clock_sample){time, clock_saturate(host_time - time), 1, 0};
		}
		clock_table_normalize(table);
	}
	return shift;
}

static void map_prepend(struct clock_map *map, const struct clock_shift *shift)
{
	for (int level = map->n_shifts++; level; level--)
		map->shifts[level] = map->shifts[level - 1];
	map->shifts[0] = shift;
}

/* For either reader: the samples at hand if they are good enough, else ones fitted to the events.
 */
static void shifts_find(struct retiming *retiming, const struct session *session, struct job *job)
{
	parallel_for(job->n_lanes, lane_want_applied, NULL, job);
	job->base = retiming->own;
	job->map = &retiming->own;
	retiming->own_shift = shift_applied(session, job->machine, &job->base);
	map_prepend(&retiming->own, &retiming->own_shift);
	retiming->own_error = job_try(job);
	if (retiming->own_error)
		retiming->own_error = job_fit(job, &retiming->own_shift);

	parallel_for(job->n_lanes, lane_want_rising, NULL, job);
	job->for_stock = true;
	job->base = retiming->stock;
	job->map = &retiming->stock;
	map_prepend(&retiming->stock, &retiming->own_shift);
	retiming->stock_error = job_try(job);
	if (retiming->stock_error > RETIMING_TOLERANCE) {
		retiming->stock.shifts[0] = &retiming->stock_shift;
		retiming->stock_error = job_fit(job, &retiming->stock_shift);
	}
}

/*
 * The usual case, in which no event need be read again: the recorded samples alone give the applied
 * times, to stock readers too, as all events lie between them.
 */
static bool samples_suffice(const struct retiming *retiming, const struct machine *machine)
{
	const struct clock_shift *samples = &machine->file->time_shift.shift;
	const struct clock_scale scale = retiming->stock.scale;
	struct clock_map own = retiming->own, stock = retiming->stock;

	map_prepend(&own, samples);
	map_prepend(&stock, samples);
	if (!clock_map_equal(&own, &machine->clock) || !clock_map_equal(&stock, &machine->clock) ||
	    rate_of(scale) > RETIMING_TOLERANCE)
		return false;
	for (int cpu = 0; cpu < machine->file->n_cpus; cpu++) {
		const struct clock_table *table = clock_shift_table(samples, cpu);
		const struct clock_sample *last = &table->samples[table->n_samples - 1];

		if (!stock_agrees_between_samples(samples, cpu) ||
		    machine->census.first_ts <= clock_map_apply(&own, cpu, table->samples->time) ||
		    machine->census.last_ts >= clock_map_apply(&own, cpu, last->time))
			return false;
	}
	return true;
}

bool retiming_find(struct retiming *retiming, const struct session *session,
		   struct machine *machine, const struct retiming *host,
		   const struct progress *progress)
{
	*retiming = (struct retiming){0};
	if (host)
		scales_inherit(retiming, host, machine->offset);
	else
		scales_find(retiming, machine);
	if (!host && !machine->clock.n_shifts)
		return true;

	const size_t n_lanes = machine->file->n_cpus;
	g_autofree struct lane *lanes = g_new0(struct lane, n_lanes);
	struct job job = {.machine = machine, .lanes = lanes, .n_lanes = n_lanes};
	const bool whole = samples_suffice(retiming, machine) || lanes_read(&job, progress);

	if (whole)
		shifts_find(retiming, session, &job);
	for (size_t cpu = 0; cpu < n_lanes; cpu++) {
		g_free(lanes[cpu].stored);
		g_free(lanes[cpu].wanted);
	}
	return whole;
}

void retiming_clear(struct retiming *retiming)
{
	clock_shift_clear(&retiming->own_shift);
	clock_shift_clear(&retiming->stock_shift);
}
