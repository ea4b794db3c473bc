// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which host thread ran which vCPU of a guest. A map is an array of tids by vCPU, 0 for unknown. */
#pragma once

#include "session/evidence.h"

/* Whether the host's GUEST option maps every vCPU to a thread that the events do not speak against.
 */
bool vcpu_map_is_listed(const struct machine *guest);

/* What the user gave, or else what is listed, less the entries that cannot be right. */
void vcpu_map_listed(const struct machine *guest, int32_t *tids);

/* Under an exact clock, only a vCPU's own thread was in its guest at every one of its events. */
void vcpu_map_by_silence(struct evidence *evidence, const struct clock_map *clock, int32_t *tids);

/* Fills the holes from the VM that the known threads are in, or with none known, the only one that
 * fits. */
void vcpu_map_by_group(const struct evidence *evidence, int32_t *tids);

/* A thread runs one vCPU, so one that is given for two is known for neither. */
void vcpu_map_drop_repeats(int32_t *tids, int n);
