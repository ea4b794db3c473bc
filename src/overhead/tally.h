// SPDX-License-Identifier: LGPL-2.1-or-later
/* When each vCPU thread wrote events of each kind. It takes a pass of its own over the host. */
#pragma once

#include "overhead/calibration.h"
#include "session/vcpus.h"

struct event_counts {
	bool known;	/* false on a nested host: a calibration is of one machine */
	bool some_lost; /* so there may have been more */
	uint64_t n[N_KINDS];
};

struct thread_events {
	VECTOR(int64_t) times[N_KINDS]; /* rising */
};

struct tally;

/* Of an array of struct vcpu. NULL if it was cancelled. */
struct tally *tally_new(const struct session *session, const GPtrArray *vcpus,
			const struct progress *progress);
void tally_free(struct tally *tally);

/* NULL where counts are not known. */
const struct thread_events *tally_thread(const struct tally *tally, const struct vcpu *vcpu);

/* Both ends of the range are included. */
struct event_counts tally_between(const struct tally *tally, const struct vcpu *vcpu,
				  struct time_range range);

/* Of all threads, at all times. */
struct event_counts tally_total(const struct tally *tally);
