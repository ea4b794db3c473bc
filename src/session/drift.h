// SPDX-License-Identifier: LGPL-2.1-or-later
/* A guest's clock offset over time, for plotting. Offsets are host minus guest. */
#pragma once

#include "session/session.h"

struct drift_point {
	int64_t time; /* on the timeline */
	int64_t offset;
};

/* Both return an array of struct drift_point, by rising guest time. */
GArray *drift_samples(const struct session *session, const struct machine *guest, int vcpu);

/* What was added to the vCPU's times, from the guest's first event to its last. */
GArray *drift_applied(const struct session *session, const struct machine *guest, int vcpu);

/* The least-squares slope of the points; false if they do not span any time. */
bool drift_ppm(const GArray *points, double *ppm);

/* A line on how the machine was aligned, such as "6 samples a vCPU, offset +1.5 s, ...". */
char *drift_summary(const struct session *session, const struct machine *guest);
