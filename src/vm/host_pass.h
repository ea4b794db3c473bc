// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Makes a vm_host from a merge of all of a machine's events. The state machine must know beforehand
 * which threads are vCPUs and what was recorded. Blocks are surveyed for that as they are decoded,
 * ahead of it; in the rare file where something turns up too late, the pass has to be made again.
 */
#pragma once

#include "dat/tasks.h"
#include "vm/host.h"

struct host_pass;

/* The threads that GUEST options list count as vCPUs even if they log no KVM event. */
struct host_pass *host_pass_new(struct dat_file *file, struct dat_formats *formats,
				const struct dat_tasks *tasks, enum vm_depth depth, bool in_ticks);

/* Hooks the pass into a merge. Read that to its end. */
void host_pass_attach(struct host_pass *pass, struct dat_merge *merge);

/* Frees the pass and returns its result; or NULL, if it must be attached to a new merge. */
struct vm_host *host_pass_finish(struct host_pass *pass, const struct dat_merge *merge);
