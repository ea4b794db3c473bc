// SPDX-License-Identifier: LGPL-2.1-or-later
/* The trace.dat container, versions 6 and 7. */
#ifndef GEN_DATFILE_H
#define GEN_DATFILE_H

#include "machine.h"

/* Finishes the machine's rings and writes its file. */
void datfile_write(struct machine *machine);

#endif
