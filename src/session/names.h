// SPDX-License-Identifier: LGPL-2.1-or-later
/* Learns the tasks' names without reading more than it must. */
#pragma once
#include "session/machine.h"

/* Afterwards each task that logged in [from, to] has the name that a census would give it. */
void machine_learn_names(struct machine *machine, int64_t from, int64_t to);
