// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * KVM's events and the scheduler's can be in different buffers, which do not start and stop at the
 * same moment. Where only one of them was recording, a long time in one state proves nothing.
 */
#pragma once

#include "vm/host.h"

struct coverage;

struct coverage *coverage_new(const struct dat_file *file);
void coverage_free(struct coverage *coverage);

void coverage_add(struct coverage *coverage, const struct dat_run *run, bool has_kvm_events,
		  bool has_switches);

/* The time of the last event of all. */
int64_t coverage_end(const struct coverage *coverage);

/* Makes such times unknown, and tells the host which buffer has its KVM events. */
void coverage_apply(const struct coverage *coverage, struct vm_host *host);
