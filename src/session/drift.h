// SPDX-License-Identifier: LGPL-2.1-or-later
/* A guest's clock offset over time. Offsets are host minus guest; times are on the timeline. */
#pragma once

#include "clock/align.h"
#include "session/session.h"

struct drift_point {
	int64_t time, offset;
};

/* An estimate, and the bounds that the truth lies within. */
struct drift_span {
	int64_t time, offset, low, high;
	bool claimed; /* false where no bounds can be given */
};

/* Both return an array of struct drift_point, by rising guest time. */
GArray *drift_samples(const struct session *session, const struct machine *guest, int vcpu);

/* What was added to the vCPU's times, from the guest's first event to its last. */
GArray *drift_applied(const struct session *session, const struct machine *guest, int vcpu);

/* An array of struct drift_span: the offsets that the events allow, thinned for a plot. */
GArray *drift_band(const struct session *session, const struct machine *guest, size_t index);

struct drift_span drift_vsock(const struct session *session, const struct machine *guest,
			      const struct clock_vsock_estimate *estimate);

/* The applied offset in the middle of the trace, and the most that the vCPUs differ anywhere. */
bool drift_overall(const struct session *session, const struct machine *guest, int64_t *offset,
		   int64_t *skew);

/* Of the applied offset, over all vCPUs; false if there is none, or it spans no time. */
bool drift_slope(const struct session *session, const struct machine *guest, double *ppm);

/* How fast a scaled guest's counter runs. All offsets are taken once that is divided out. */
struct clock_rate drift_rate(const struct machine *guest);
