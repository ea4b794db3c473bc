// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds a guest's clock, and the host threads that ran its CPUs, where nothing recorded them. */
#pragma once

#include "clock/series.h"

#define CLOCK_UNMAPPED (-1)

/* Every vCPU thread of the host, whatever its VM, and every CPU of one guest. Any may be empty. */
struct clock_sides {
	const struct clock_gaps *threads;
	size_t n_threads;
	const struct clock_events *cpus;
	size_t n_cpus;
	bool units_may_differ; /* by a factor of up to 6, either way */
};

/* By rising interest to the user. */
enum clock_align_status {
	CLOCK_ALIGN_OK,
	CLOCK_ALIGN_TOO_FEW,   /* one side has next to no events of use */
	CLOCK_ALIGN_NO_FIT,    /* no clock fits: the files differ, or hardly overlap */
	CLOCK_ALIGN_WEAK,      /* some fit, but too little speaks for any */
	CLOCK_ALIGN_GAVE_UP,   /* so many nearly fit that the search was stopped */
	CLOCK_ALIGN_AMBIGUOUS, /* several clocks or threads fit well */
};

/* Guest units for each of the host's, as in a struct clock_sample. A ratio of 1: the same unit. */
struct clock_rate {
	uint64_t ratio, fraction_bits;
};

/* All but `status` is zero unless that is CLOCK_ALIGN_OK. */
struct clock_alignment {
	enum clock_align_status status;
	int *threads; /* by guest CPU: an index into the threads, or CLOCK_UNMAPPED */
	struct clock_rate rate;
	/* For every vCPU. Its guest times are in the host's unit: see clock_rate_apply(). */
	struct clock_table prior;
};

/* An event that both sides logged. The host did so first, as it handled the exit. */
struct clock_mark {
	int64_t time;
	uint64_t key;
	uint32_t owner; /* an index into the threads, or into the CPUs */
};

/* In any order. */
struct clock_marks {
	const struct clock_mark *at;
	size_t n;
};

/* These use all cores. Clear `alignment` whatever its status. */

/* From the timing of halts alone. */
void clock_align_blind(const struct clock_sides *sides, struct clock_alignment *alignment);

/* As above, with another allowance of tracker steps beyond those that the input's size earns. */
void clock_align_blind_within(const struct clock_sides *sides, long long base_budget,
			      struct clock_alignment *alignment);

/* From a prior that is good to 10 ms. Both sides must have the same unit. */
void clock_align_near(const struct clock_sides *sides, const struct clock_table *prior,
		      struct clock_alignment *alignment);

/*
 * From marks with equal keys, for a guest that never halts. The prior is as good as the latency of
 * an entry, and can serve as the clock where exits are too short for refining to verify one.
 */
void clock_align_marks(const struct clock_sides *sides, struct clock_marks host,
		       struct clock_marks guest, struct clock_alignment *alignment);

void clock_alignment_clear(struct clock_alignment *alignment);

/* Puts guest times in the host's unit, in place. */
void clock_rate_apply(struct clock_rate rate, int64_t *times, size_t n);
