// SPDX-License-Identifier: LGPL-2.1-or-later
/* The two forms of vmshark info. The machines have been scanned. */
#pragma once

#include "out/json.h"
#include "session/session.h"

/* `only` is the machine to describe, or NULL for all. */
void info_print_text(const struct session *session, const struct machine *only, bool verbose);

void info_fill_json(json_object *object, const struct machine *machine, bool verbose);
