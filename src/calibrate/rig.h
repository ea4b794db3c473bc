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
	/* One at a time: a second at the same address, even disabled, makes the first slower. */
	struct tracefs_dynevent *probe;
	struct tep_handle *tep; /* knows the events of the prepared kinds, but for probes */
};

/* Pins the process to the CPU that it is on. Close the rig in any case. */
int rig_open(struct rig *rig, struct error *err);

/* Fails if something had to be left behind. */
int rig_close(struct rig *rig, struct error *err);

/* Once for each kind. -ENOTSUP if the kernel lacks it. */
int rig_prepare(struct rig *rig, enum probe_kind kind, struct error *err);

/*
 * Turns a kind on, in a buffer that does not record yet. -EBUSY if that would disturb another
 * session, -ENOTSUP if the kernel lacks probes. Disarm it in any case.
 */
int rig_arm(struct rig *rig, enum probe_kind kind, struct settings *settings, struct error *err);
int rig_disarm(struct rig *rig, struct settings *settings, struct error *err);
