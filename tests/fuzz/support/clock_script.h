// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Turns any bytes into the arrays that the estimators take. Random arrays never get past the search
 * for a first lock, so the bytes are a script: some steps add one value of any size, and others
 * a stretch in which the vCPU behaves well.
 */
#pragma once

#include <glib.h>

#include "clock/align.h"
#include "clock/refine.h"
#include "clock/vsock.h"
#include "dat/cursor.h"

#define SCRIPT_LANES 4

/* A vCPU, and a vsock connection. */
struct script_lane {
	int64_t host, guest; /* the time that it has reached */
	GArray *gaps, *events, *samples, *host_packets, *guest_packets;
};

struct script {
	struct script_lane lanes[SCRIPT_LANES];
	size_t n_lanes;
	GArray *host_marks, *guest_marks;
	double rate; /* of the guest's clock */
	bool units_may_differ;
	bool in_order; /* as the estimators ask; if not, they must still return */

	/* Views of the above. */
	struct clock_vcpu vcpus[SCRIPT_LANES];
	struct clock_gaps threads[SCRIPT_LANES];
	struct clock_events cpus[SCRIPT_LANES];
	struct clock_connection connections[SCRIPT_LANES];
};

/* Of any sign and size; each power of two is as likely as any other. */
int64_t script_number(struct cursor *in);

void script_run(struct script *script, struct cursor *in);
void script_clear(struct script *script);
