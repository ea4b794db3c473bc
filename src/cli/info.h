// SPDX-License-Identifier: LGPL-2.1-or-later
/* The two forms of vmshark info. The machines have been read, unless only headers are asked for. */
#pragma once

#include "out/json.h"
#include "session/session.h"

/* `only` is the machine to describe, or NULL for all. */
void info_print_text(const struct session *session, const struct machine *only, bool verbose);

void info_fill_json(json_object *object, const struct machine *machine, bool verbose);

/* Without a census, a file that no option ties to another may yet be a host. */
static inline bool info_role_is_known(const struct machine *machine)
{
	return machine->census.complete || machine->role != MACHINE_ALONE;
}
