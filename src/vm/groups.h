// SPDX-License-Identifier: LGPL-2.1-or-later
/* Which vCPU threads make up one VM, where no file says. */
#pragma once

#include "dat/tasks.h"
#include "vm/host.h"

/*
 * Splits an array of struct vm_thread, by rising tid, into arrays of them: one for each VM, in the
 * order of its vCPUs. Where that cannot be told, each thread is alone in its own.
 */
GPtrArray *vm_threads_group(const GPtrArray *threads, const struct dat_tasks *names);

/* KVM's id for the vCPU, or else the number in the thread's name; -1 if there is neither. */
int64_t vm_thread_vcpu_id(const struct vm_thread *thread, const struct dat_tasks *names);
