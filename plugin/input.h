// SPDX-License-Identifier: LGPL-2.1-or-later
/* Opening a path ahead of KernelShark, which closes what it has before it looks at the next file.
 */
#pragma once

#include "admission.h"

/* What is admitted waits for kshark_open() of the same path. Passes another plugin's files. */
int input_prepare(const char *path, enum admission_way way, struct error *err);

/* Drops what still waits. */
void input_forget(void);
