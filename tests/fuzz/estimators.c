// SPDX-License-Identifier: LGPL-2.1-or-later
/* All of src/clock on arbitrary arrays. The first byte picks the function. */
#include <math.h>

#include "clock/check.h"
#include "clock/select.h"
#include "support/clock_script.h"
#include "support/fuzz.h"

#define MAX_TABLES 3
#define MAX_SAMPLES 16
#define MAX_TIMES 64
#define MAX_OFFENDERS 8
#define MAX_TSC_SHIFT 63
/* The usual budget takes ten seconds to spend under the sanitizers. */
#define BLIND_BUDGET 100000

static bool is_time(int64_t time)
{
	return time == clock_saturate(time);
}

static void check_table(const struct clock_table *table)
{
	for (size_t i = 0; i < table->n_samples; i++) {
		const struct clock_sample *sample = &table->samples[i];

		g_assert_true(clock_sample_is_valid(sample));
		g_assert_true(!i || sample->time > sample[-1].time);
		g_assert_true(!i ||
			      sample->time + sample->offset > sample[-1].time + sample[-1].offset);
	}
}

static void check_fit(const struct script *script, const struct clock_fit *fit)
{
	g_assert_true((fit->status == CLOCK_FIT_VERIFIED) == (fit->n_bands > 0));
	for (size_t i = 0; i < fit->shift.n_tables; i++)
		check_table(&fit->shift.tables[i]);
	if (!script->in_order)
		return;
	g_assert_true(isfinite(fit->drift_ppm));
	g_assert_true(fit->uncertainty >= 0);
	for (const struct clock_band *band = fit->bands; band && band < fit->bands + fit->n_bands;
	     band++)
		for (size_t i = 0; i < band->n_points; i++) {
			const struct clock_band_point *point = &band->points[i];

			g_assert_true(is_time(point->host_time));
			g_assert_true(is_time(point->low) && is_time(point->high));
			g_assert_true(point->low <= point->high);
			g_assert_true(!i || point->host_time > point[-1].host_time);
		}
}

static void try_refine(const struct script *script)
{
	struct clock_fit fit;

	clock_refine(script->vcpus, script->n_lanes, &fit);
	check_fit(script, &fit);
	g_assert_true((fit.status == CLOCK_FIT_VERIFIED) == !!clock_shift_table(&fit.shift, 0));
	clock_fit_clear(&fit);
}

static void try_bound(const struct script *script)
{
	struct clock_fit fit;

	clock_bound(script->vcpus, script->n_lanes, &fit);
	check_fit(script, &fit);
	clock_fit_clear(&fit);
}

static struct clock_sides sides_of(const struct script *script)
{
	return (struct clock_sides){script->threads, script->n_lanes, script->cpus, script->n_lanes,
				    script->units_may_differ};
}

/* Clears it. */
static void check_alignment(const struct script *script, struct clock_alignment *alignment)
{
	const struct clock_sample rate = {0, 0, alignment->rate.ratio,
					  alignment->rate.fraction_bits};
	bool is_taken[SCRIPT_LANES] = {false};

	if (alignment->status != CLOCK_ALIGN_OK) {
		g_assert_true(!alignment->threads && !alignment->prior.n_samples);
		return;
	}
	g_assert_true(clock_sample_is_valid(&rate) && alignment->prior.n_samples);
	check_table(&alignment->prior);
	for (size_t cpu = 0; cpu < script->n_lanes; cpu++) {
		const int thread = alignment->threads[cpu];

		if (thread == CLOCK_UNMAPPED)
			continue;
		g_assert_true((size_t)thread < script->n_lanes && !is_taken[thread]);
		is_taken[thread] = true;
	}
	clock_alignment_clear(alignment);
}

static void try_blind(const struct script *script)
{
	const struct clock_sides sides = sides_of(script);
	struct clock_alignment alignment;

	clock_align_blind_within(&sides, BLIND_BUDGET, &alignment);
	check_alignment(script, &alignment);
}

static void try_near(const struct script *script)
{
	const struct clock_sides sides = sides_of(script);
	struct clock_alignment alignment;

	clock_align_near(&sides, &script->vcpus[0].prior, &alignment);
	check_alignment(script, &alignment);
}

static struct clock_marks marks_of(const GArray *marks)
{
	return (struct clock_marks){(const struct clock_mark *)marks->data, marks->len};
}

static void try_marks(const struct script *script)
{
	const struct clock_sides sides = sides_of(script);
	struct clock_alignment alignment;

	clock_align_marks(&sides, marks_of(script->host_marks), marks_of(script->guest_marks),
			  &alignment);
	check_alignment(script, &alignment);
}

static void check_estimate(const struct clock_vsock_estimate *estimate)
{
	g_assert_true(is_time(estimate->guest_time));
	g_assert_true(is_time(estimate->low) && is_time(estimate->high));
	g_assert_true(estimate->low <= estimate->offset && estimate->offset <= estimate->high);
}

static void try_vsock(const struct script *script)
{
	struct clock_vsock_fit fit;

	clock_vsock_measure(script->connections, script->n_lanes, &fit);
	g_assert_true((fit.status == CLOCK_VSOCK_OK) == !!clock_shift_table(&fit.shift, 0));
	if (fit.status == CLOCK_VSOCK_OK && script->in_order) {
		g_assert_true(isfinite(fit.drift_ppm));
		check_table(fit.shift.tables);
		check_estimate(&fit.overall);
		for (size_t i = 0; i < fit.n_windows; i++)
			check_estimate(&fit.windows[i]);
	}
	clock_vsock_fit_clear(&fit);
}

/* Against the plainest merge. */
static void try_count(const struct script *script)
{
	const struct clock_gaps gaps = script->threads[0];
	const struct clock_events events = script->cpus[script->n_lanes / 2];
	size_t offenders[MAX_OFFENDERS], expected = 0;
	const size_t count = clock_count_outside(gaps, events.at, events.n, sizeof(*events.at),
						 offenders, MAX_OFFENDERS);

	if (!script->in_order)
		return;
	for (size_t i = 0, gap = 0; i < events.n; i++) {
		while (gap < gaps.n && gaps.at[gap].entry <= events.at[i])
			gap++;
		if (gap == gaps.n || gaps.at[gap].exit >= events.at[i])
			continue;
		g_assert_true(expected >= MIN(count, MAX_OFFENDERS) || offenders[expected] == i);
		expected++;
	}
	g_assert_true(count == expected);
}

static void (*const estimators[])(const struct script *script) = {
	try_refine, try_bound, try_blind, try_near, try_marks, try_vsock, try_count,
};

static struct clock_shift shift_read(struct cursor *in)
{
	const unsigned flags = cursor_uint(in, 1);
	struct clock_shift shift = {.interpolate = flags & 1,
				    .n_tables = flags / 2 % (MAX_TABLES + 1)};

	shift.tables = g_new0(struct clock_table, shift.n_tables);
	for (size_t i = 0; i < shift.n_tables; i++) {
		struct clock_table *table = &shift.tables[i];

		table->n_samples = cursor_uint(in, 1) % (MAX_SAMPLES + 1);
		table->samples = g_new(struct clock_sample, table->n_samples);
		for (size_t j = 0; j < table->n_samples; j++) {
			struct clock_sample *sample = &table->samples[j];

			sample->time = clock_saturate(script_number(in));
			sample->offset = clock_saturate(script_number(in));
			sample->ratio = flags & 8 ? script_number(in) | 1 : 1;
			sample->fraction_bits = flags & 8 ? cursor_uint(in, 1) % 64 : 0;
		}
		clock_table_normalize(table);
		for (size_t j = 1; j < table->n_samples; j++)
			g_assert_true(table->samples[j].time > table->samples[j - 1].time);
	}
	return shift;
}

static __int128 floor_of(__int128 dividend, __int128 divisor)
{
	return dividend / divisor - (dividend % divisor < 0);
}

/* The definition, with none of the short cuts. */
static int64_t shifted(const struct clock_shift *shift, int cpu, int64_t time)
{
	const struct clock_table *table = clock_shift_table(shift, cpu);

	if (!table)
		return time;
	time = clock_saturate(time);

	const struct clock_sample *first = table->samples, *last = first + table->n_samples - 1;
	const struct clock_sample *base = last;

	while (base > first && base->time > time)
		base--;

	const bool inside = time >= first->time && base < last;
	const struct clock_sample *a = inside ? base : first, *b = inside ? base + 1 : last;
	const __int128 rise = b->offset - a->offset, run = b->time - a->time;
	__int128 result = time + base->offset;

	if (shift->interpolate && run)
		result += floor_of(2 * rise * (time - base->time) + run, 2 * run);
	if (base->ratio != 1)
		result = floor_of(clock_saturate(result) * ((__int128)1 << base->fraction_bits),
				  base->ratio);
	return clock_saturate(result);
}

static void try_map(struct cursor *in)
{
	struct clock_shift shift = shift_read(in), correction = shift_read(in);
	struct clock_map map = {.shifts = {&shift}, .n_shifts = 1, .n_corrections = 1};
	const int cpu = (int)(cursor_uint(in, 1) % (MAX_TABLES + 1));
	int64_t stored[MAX_TIMES], times[MAX_TIMES];
	size_t n = 0;

	map.scale.mult = script_number(in) + UINT64_C(1);
	map.scale.shift = cursor_uint(in, 1) % (MAX_TSC_SHIFT + 1);
	map.scale.divisor = script_number(in) | 1;
	map.scale.offset = clock_saturate(script_number(in));
	map.corrections[0] =
		(struct clock_correction){&correction, true, 0, clock_saturate(script_number(in))};
	for (; n < MAX_TIMES && cursor_left(in); n++)
		stored[n] = times[n] = clock_saturate(script_number(in));
	clock_map_apply_all(&map, cpu, times, n, sizeof(*times));
	for (size_t i = 0; i < n; i++) {
		const __int128 ticks = (__int128)shifted(&shift, cpu, stored[i]) * map.scale.mult;
		const int64_t scaled = clock_saturate(
			floor_of(ticks >> map.scale.shift, map.scale.divisor) + map.scale.offset);

		g_assert_true(times[i] == clock_saturate(shifted(&correction, cpu, scaled) +
							 map.corrections[0].offset));
	}
	g_assert_true(!n || is_time(clock_map_invert(&map, cpu, times[0])));
	clock_shift_clear(&shift);
	clock_shift_clear(&correction);
}

static void try_select(struct cursor *in)
{
	const size_t wanted = cursor_uint(in, 1);
	double values[MAX_TIMES];
	size_t n = 0, n_below = 0, n_equal = 0;

	for (; n < MAX_TIMES && cursor_left(in); n++)
		values[n] = (double)script_number(in);
	if (!n)
		return;

	const double found = clock_select(values, n, wanted % n);

	for (size_t i = 0; i < n; i++) {
		n_below += values[i] < found;
		n_equal += values[i] == found;
	}
	g_assert_true(n_below <= wanted % n && wanted % n < n_below + n_equal);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor in = cursor_over(data, size, false);
	const size_t choice = cursor_uint(&in, 1) % (G_N_ELEMENTS(estimators) + 2);
	struct script script;

	if (choice >= G_N_ELEMENTS(estimators)) {
		(choice == G_N_ELEMENTS(estimators) ? try_map : try_select)(&in);
		return 0;
	}
	script_run(&script, &in);
	estimators[choice](&script);
	script_clear(&script);
	return 0;
}
