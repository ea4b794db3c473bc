// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The text of events, as trace-cmd report words it. Hold dat_formats_lock() while using one, but
 * for the info from a printer of a twin.
 */
#pragma once

#include "dat/formats.h"

struct dat_printer;

struct dat_printer *dat_printer_new(struct dat_formats *formats);
void dat_printer_free(struct dat_printer *printer);

/* With a function's caller, as in KernelShark. Results are valid until the printer's next call. */
const char *dat_printer_info(struct dat_printer *printer, const struct dat_event *event);

/* Without that, for a caller with a memo of its own: `repeats` is whether the text may go into it.
 */
const char *dat_printer_print(struct dat_printer *printer, const struct dat_event *event,
			      bool *repeats);

/* The flags of interrupts and preemption, such as "d.h1.". */
const char *dat_printer_latency(struct dat_printer *printer, const struct dat_event *event);
