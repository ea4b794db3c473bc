// SPDX-License-Identifier: LGPL-2.1-or-later
#include "clock/refine.h"

#include "base/parallel.h"
#include "clock/group.h"
#include "clock/knots.h"
#include "clock/select.h"
#include "clock/tracker.h"

/* A clock for each vCPU has to leave this many times fewer gaps unexplained than one for all. */
#define SEPARATE_ADVANTAGE 2

/* Of each vCPU. A prior only says where to start looking. */
#define MAX_POOLED_SAMPLES 2048

/* The uncertainty is a median over about this many of a band's points. */
#define UNCERTAINTY_POINTS 1024

/* A recorded clock's drift is measured between samples this part of its table apart. */
#define DRIFT_PARTS 8

static const struct demands demands = {PRIOR_REACH, FULL_EVIDENCE, SIZE_MAX};

struct separate_fits {
	const struct clock_vcpu *vcpus;
	const struct clock_table *pooled_prior;
	struct group_fit *fits;
};

static bool vcpu_lane(const struct clock_vcpu *vcpu, struct lane *lane)
{
	*lane = (struct lane){vcpu->gaps, vcpu->events};
	return vcpu->gaps.n && vcpu->events.n;
}

static struct clock_table pool_priors(const struct clock_vcpu *vcpus, size_t n_vcpus)
{
	GArray *samples = knots_new();

	for (const struct clock_vcpu *vcpu = vcpus; vcpu < vcpus + n_vcpus; vcpu++) {
		const size_t n = vcpu->prior.n_samples, step = n / MAX_POOLED_SAMPLES + 1;

		for (size_t i = 0; n && i < n - 1 + step; i += step)
			g_array_append_val(samples, vcpu->prior.samples[MIN(i, n - 1)]);
	}

	struct clock_table pooled = knots_to_table(samples);

	clock_table_normalize(&pooled);
	return pooled;
}

/* Whether one vCPU's samples all lie out of reach of another's. */
static bool priors_disagree(const struct clock_vcpu *vcpus, size_t n_vcpus)
{
	double highest_low = -INFINITY, lowest_high = INFINITY;

	for (const struct clock_vcpu *vcpu = vcpus; vcpu < vcpus + n_vcpus; vcpu++) {
		int64_t low = INT64_MAX, high = INT64_MIN;

		if (!vcpu->prior.n_samples)
			continue;
		for (size_t i = 0; i < vcpu->prior.n_samples; i++) {
			low = MIN(low, vcpu->prior.samples[i].offset);
			high = MAX(high, vcpu->prior.samples[i].offset);
		}
		highest_low = fmax(highest_low, (double)low);
		lowest_high = fmin(lowest_high, (double)high);
	}
	return highest_low - lowest_high > PRIOR_REACH;
}

static void fit_one_vcpu(void *context, size_t index)
{
	const struct separate_fits *separate = context;
	const struct clock_vcpu *vcpu = &separate->vcpus[index];
	struct lane lane;

	separate->fits[index].status = CLOCK_FIT_NO_OVERLAP;
	if (vcpu_lane(vcpu, &lane))
		group_fit(&separate->fits[index], &lane, 1,
			  vcpu->prior.n_samples ? &vcpu->prior : separate->pooled_prior, &demands);
}

static bool separate_is_better(const struct separate_fits *separate, size_t n_vcpus,
			       const struct group_fit *joint)
{
	size_t n_verified = 0, n_unexplained = 0;

	for (size_t i = 0; i < n_vcpus; i++) {
		const struct group_fit *fit = &separate->fits[i];

		n_verified += fit->status == CLOCK_FIT_VERIFIED;
		n_unexplained += fit->status == CLOCK_FIT_CONFLICT ? separate->vcpus[i].gaps.n
								   : fit->n_unexplained;
	}
	if (joint->status != CLOCK_FIT_VERIFIED)
		return n_verified;
	return n_verified > 1 && n_unexplained * SEPARATE_ADVANTAGE < joint->n_unexplained;
}

/* Takes over the groups' tables and bands. */
static void adopt(struct clock_fit *fit, struct group_fit *groups, size_t n_groups)
{
	size_t n_verified = 0;

	fit->status = CLOCK_FIT_VERIFIED;
	fit->shift = knots_new_shift(n_groups);
	fit->bands = g_new(struct clock_band, n_groups);
	fit->n_bands = n_groups;
	for (size_t i = 0; i < n_groups; i++) {
		n_verified += groups[i].status == CLOCK_FIT_VERIFIED;
		fit->shift.tables[i] = groups[i].table;
		fit->bands[i] = groups[i].band;
		fit->drift_ppm += groups[i].drift / PPM;
		fit->n_steps = MAX(fit->n_steps, groups[i].n_steps);
		groups[i] = (struct group_fit){0};
	}
	fit->drift_ppm /= (double)n_verified;
}

static void fit_clock(const struct clock_vcpu *vcpus, size_t n_vcpus, struct clock_fit *fit)
{
	g_autofree struct lane *lanes = g_new(struct lane, n_vcpus);
	g_autofree struct group_fit *fits = g_new0(struct group_fit, n_vcpus);
	const struct clock_table prior = pool_priors(vcpus, n_vcpus);
	struct separate_fits separate = {vcpus, &prior, fits};
	struct group_fit joint = {.status = CLOCK_FIT_NO_OVERLAP};
	const bool are_apart = priors_disagree(vcpus, n_vcpus);
	size_t n_lanes = 0;

	for (size_t i = 0; i < n_vcpus; i++)
		n_lanes += vcpu_lane(&vcpus[i], &lanes[n_lanes]);
	if (n_lanes && !are_apart)
		group_fit(&joint, lanes, n_lanes, &prior, &demands);

	const bool may_disagree =
		are_apart ||
		(n_lanes > 1 && (joint.status == CLOCK_FIT_CONFLICT || joint.n_unexplained));

	*fit = (struct clock_fit){.status = are_apart ? CLOCK_FIT_CONFLICT : joint.status};
	if (may_disagree)
		parallel_for(n_vcpus, fit_one_vcpu, NULL, &separate);
	if (may_disagree && separate_is_better(&separate, n_vcpus, &joint))
		adopt(fit, fits, n_vcpus);
	else if (joint.status == CLOCK_FIT_VERIFIED)
		adopt(fit, &joint, 1);
	for (size_t i = 0; i < n_vcpus; i++)
		group_fit_clear(&fits[i]);
	group_fit_clear(&joint);
	g_free(prior.samples);
}

/* The median distance from a table's clock to the farther edge of a band. */
static int64_t uncertainty_of(struct clock_table table, const struct clock_band *band)
{
	double distances[UNCERTAINTY_POINTS];
	size_t n = 0;

	for (size_t i = 0; i < band->n_points; i += band->n_points / UNCERTAINTY_POINTS + 1) {
		const struct clock_band_point *point = &band->points[i];
		const int64_t guest =
			clock_saturate(point->host_time - (point->low + point->high) / 2);
		int64_t host = guest;

		knots_apply(&table, &host, 1);

		const int64_t offset = clock_saturate(host - guest);

		if (point->claimed)
			distances[n++] = (double)MAX(point->high - offset, offset - point->low);
	}
	return clock_from_origin(0, clock_median(distances, n));
}

void clock_refine(const struct clock_vcpu *vcpus, size_t n_vcpus, struct clock_fit *fit)
{
	fit_clock(vcpus, n_vcpus, fit);
	for (size_t i = 0; i < fit->n_bands; i++) {
		const int64_t uncertainty = uncertainty_of(fit->shift.tables[i], &fit->bands[i]);

		fit->uncertainty = MAX(fit->uncertainty, uncertainty);
	}
}

/* A median of slopes, so that a step or two do not move it. */
static double table_drift(const struct clock_table *table)
{
	const size_t lag = MAX(table->n_samples / DRIFT_PARTS, 1);
	g_autofree double *slopes = g_new(double, table->n_samples);
	size_t n = 0;

	for (size_t i = lag; i < table->n_samples; i++) {
		const struct clock_sample *a = &table->samples[i - lag], *b = &table->samples[i];

		if (b->time > a->time)
			slopes[n++] = (double)(b->offset - a->offset) / (double)(b->time - a->time);
	}
	return clock_median(slopes, n);
}

void clock_bound(const struct clock_vcpu *vcpus, size_t n_vcpus, struct clock_fit *fit)
{
	g_autofree double *drifts = g_new(double, n_vcpus);
	size_t n_drifts = 0;

	fit_clock(vcpus, n_vcpus, fit);
	clock_shift_clear(&fit->shift);
	for (size_t i = 0; fit->n_bands && i < n_vcpus; i++) {
		if (!vcpus[i].prior.n_samples)
			continue;

		const int64_t uncertainty =
			uncertainty_of(vcpus[i].prior, &fit->bands[fit->n_bands > 1 ? i : 0]);

		fit->uncertainty = MAX(fit->uncertainty, uncertainty);
		drifts[n_drifts++] = table_drift(&vcpus[i].prior);
	}
	fit->drift_ppm = clock_median(drifts, n_drifts) / PPM;
}

void clock_fit_clear(struct clock_fit *fit)
{
	clock_shift_clear(&fit->shift);
	for (size_t i = 0; i < fit->n_bands; i++)
		g_free(fit->bands[i].points);
	g_free(fit->bands);
	*fit = (struct clock_fit){0};
}
