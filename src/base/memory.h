// SPDX-License-Identifier: LGPL-2.1-or-later
/* How much more memory this process can take. */
#pragma once

#include <stdint.h>

/* The least that the machine, the process's control groups and its resource limits leave. */
uint64_t memory_available(void);

/* As above, with `root` in place of "/" for the kernel's files. */
uint64_t memory_available_under(const char *root);
