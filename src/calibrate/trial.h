// SPDX-License-Identifier: LGPL-2.1-or-later
/* One kind, timed once: the loop bare, then instrumented, then bare again. */
#pragma once

#include "calibrate/rig.h"

struct trial {
	double bare_ns, traced_ns; /* for one call */
	uint64_t n_expected, n_written;
};

/* Fails as rig_arm() does, or with -ENOTRECOVERABLE if the kind could not be turned off again. */
int trial_run(struct rig *rig, enum probe_kind kind, struct trial *trial, struct error *err);
