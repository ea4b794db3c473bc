// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the command inherits from whatever started it. */
#pragma once

/* Makes the standard streams, signals and limits the same under any parent. Call it first. */
void process_prepare(void);
