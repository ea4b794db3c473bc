// SPDX-License-Identifier: LGPL-2.1-or-later
/* Fits a guest's clock so that no event falls in a gap of its vCPU, and says how sure that is. */
#pragma once

#include "clock/series.h"

struct clock_vcpu {
	struct clock_gaps gaps; /* none if the thread is not known */
	struct clock_events events;
	/* Host minus guest by guest time, in order; ratios are ignored. Empty: as the others. */
	struct clock_table prior;
};

/* The offsets (host minus guest) that the events allow at one time. */
struct clock_band_point {
	int64_t host_time;
	int64_t low, high;
	bool claimed; /* false near a step: `low` and `high` are then only the estimate */
};

/* By rising time. It holds along the straight lines between neighbours that are both claimed. */
struct clock_band {
	struct clock_band_point *points;
	size_t n_points;
};

enum clock_fit_status {
	CLOCK_FIT_VERIFIED,
	CLOCK_FIT_NO_OVERLAP, /* no prior, or no gaps while the guest logged events */
	CLOCK_FIT_WEAK,	      /* it fits, but so do clocks that are wrong by whole wake-ups */
	CLOCK_FIT_CONFLICT,   /* no clock near the prior fits */
};

/* All but `status` is zero unless that is CLOCK_FIT_VERIFIED. */
struct clock_fit {
	enum clock_fit_status status;
	/* One table for all vCPUs or, if they disagree, one for each. */
	struct clock_shift shift;
	struct clock_band *bands; /* as many as tables; one for clock_bound() if the vCPUs agree */
	size_t n_bands;
	double drift_ppm;    /* the slope of host minus guest, steps aside */
	int64_t uncertainty; /* the median distance from the clock to the band's farther edge */
	size_t n_steps;	     /* places where the clock jumps */
};

/* `vcpus` is by guest CPU. Uses all cores. Clear `fit` whatever its status. */
void clock_refine(const struct clock_vcpu *vcpus, size_t n_vcpus, struct clock_fit *fit);

/*
 * As clock_refine(), for priors that are applied as they are (interpolated): `shift` stays empty,
 * and `drift_ppm` and `uncertainty` are those of the priors.
 */
void clock_bound(const struct clock_vcpu *vcpus, size_t n_vcpus, struct clock_fit *fit);

void clock_fit_clear(struct clock_fit *fit);
