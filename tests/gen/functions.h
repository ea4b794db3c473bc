// SPDX-License-Identifier: LGPL-2.1-or-later
/* The rest of a kernel's symbol table, and the calls that the function tracer sees in it. */
#ifndef GEN_FUNCTIONS_H
#define GEN_FUNCTIONS_H

#include "events.h"
#include "random.h"

/* The symbols that exits come from, and then the configured number of others. */
char *functions_kallsyms(void);
struct event function_call_draw(struct rng *rng);

#endif
