// SPDX-License-Identifier: LGPL-2.1-or-later
/* All that a calibration sets up in tracefs: a private instance, and a group of probes. */
#pragma once

#include "calibrate/kinds.h"
#include "calibrate/settings.h"

struct rig {
	int cpu;
	int lock;   /* the tracing folder */
	char *name; /* of the instance and of the group */
	char *clock;
	struct tracefs_instance *instance;
	struct tracefs_dynevent *probes[N_MEASURED_KINDS];
	struct tep_handle *tep; /* knows the events of the kinds that were prepared */
};

/* Pins the process to the CPU that it is on. Close the rig in any case. */
int rig_open(struct rig *rig, struct error *err);

/* Fails if something had to be left behind. */
int rig_close(struct rig *rig, struct error *err);

/* Once for each kind. -ENOTSUP if the kernel lacks it. */
int rig_prepare(struct rig *rig, enum probe_kind kind, struct error *err);

/*
 * Turns a kind on, in a buffer that does not record yet. -EBUSY if that would disturb another
 * session. Restore `settings` in any case.
 */
int rig_arm(const struct rig *rig, enum probe_kind kind, struct settings *settings,
	    struct error *err);
