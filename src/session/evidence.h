// SPDX-License-Identifier: LGPL-2.1-or-later
/* All that a guest's and its host's events say about the guest's clock, as arrays. */
#pragma once

#include "session/checker.h"
#include "session/clocks.h"
#include "session/stored_times.h"

struct evidence {
	const struct session *session;
	struct machine *guest;
	int n_vcpus;
	struct stored_times *stored;  /* by vCPU */
	struct clock_events *nominal; /* by vCPU; NULL until evidence_nominal() */
	bool has_packets;	      /* of vsock */

	/* The host's vCPU threads, by rising tid. Another guest file may have run on them too. */
	GPtrArray *threads;
	struct verdicts *verdicts; /* by thread; made at first use */
};

void evidence_gather(struct evidence *evidence, const struct session *session,
		     struct machine *guest);
void evidence_clear(struct evidence *evidence);

/* Leaves only the threads of a map as candidates. */
void evidence_keep_threads(struct evidence *evidence, const int32_t *tids);

/* Of the host thread `tid`, which need not exist. */
const struct verdicts *evidence_verdicts(struct evidence *evidence, int32_t tid);

/* The vCPUs' events on the nominal clock. Call evidence_forget_nominal() if that changes. */
const struct clock_events *evidence_nominal(struct evidence *evidence);
void evidence_forget_nominal(struct evidence *evidence);

/* Judges one vCPU's events as those of thread `tid`, and stops at `enough` that are outside. */
struct check evidence_judge(struct evidence *evidence, int vcpu, int32_t tid,
			    const struct clock_map *clock, uint64_t enough);

/*
 * Judges every vCPU as the thread that the guest's alignment gives it, and stores the results
 * there: as those of the recorded clock for OWN_RECORDED, and with `as_applied` as those of the
 * applied one.
 */
struct check evidence_check(struct evidence *evidence, enum own_clock own, bool as_applied);

/* The vsock estimate, on the nominal clock. */
void evidence_estimate_vsock(const struct evidence *evidence, struct clock_vsock_fit *fit);
