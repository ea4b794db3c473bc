// SPDX-License-Identifier: LGPL-2.1-or-later
/* How deep the function tracer's calls lie, guessed from their callers as trace-cmd report does. */
#pragma once
#include "dat/formats.h"

struct dat_call_depths;

/* For one buffer. NULL if its file has no such events. */
struct dat_call_depths *dat_call_depths_new(struct dat_formats *formats, int n_cpus);
void dat_call_depths_free(struct dat_call_depths *depths);

/* Give it each CPU's events in order. 0 for other kinds of event. */
unsigned dat_call_depth(struct dat_call_depths *depths, const struct dat_event *event);
