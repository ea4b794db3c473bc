// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the command inherits from whatever started it. */
#pragma once

#include "base/error.h"

/* Makes the standard streams, signals and limits the same under any parent. Call it first. */
void process_prepare(void);

/* Flushes stdout. Fails, with the first cause, if anything could not be written. */
int process_finish_output(struct error *err);
