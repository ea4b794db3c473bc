// SPDX-License-Identifier: LGPL-2.1-or-later
/* Can a guest's clock be trusted? In words and in figures. */
#pragma once

#include "session/session.h"

struct verdict {
	char *sentence;
	bool in_doubt;
	enum clock_source source; /* of the clock that is applied */
	struct check recorded, applied;

	bool has_offset, has_drift, has_uncertainty, has_skew, has_vsock;
	int64_t offset; /* host minus guest, in the middle of the guest's trace */
	double drift_ppm;
	double scale; /* guest units for each of the host's; the other figures are without it */
	int64_t uncertainty;
	int64_t skew; /* the widest that the vCPUs' applied offsets lie apart */
	int64_t vsock_offset, vsock_low, vsock_high;
};

/* Of a guest that has been aligned; the band and vsock figures need it measured. */
struct verdict verdict_of(const struct session *session, const struct machine *guest);
void verdict_clear(struct verdict *verdict);
