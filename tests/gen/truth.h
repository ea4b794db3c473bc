// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The truth files. Times are nanoseconds on the host's clock, after TSC2NSEC.
 *
 * truth.json
 *   start, end        the host's first and last events
 *   files[]           the host, then vm0, vm1, ..., then inner
 *     name, file, trace_id (hex string), events, events_per_cpu[], lost_events
 *     tasks           {pid: name}, without the idle tasks
 *     unlisted_pids[] those that the saved pid-to-name list leaves out
 *     host, drift_ppm, host_tids[]   guests only; the drift is that of its own host minus it
 *     losses[]        host only: buffer, cpu, events, counted (the page stores the number), and
 *                     before and after (the times of the surviving events on either side)
 *   vcpus[]           of the host's own guests
 *     guest, vcpu, vcpu_id, host_tid, host_cpus[]
 *     exits, exits_by_reason {name: count}   of those in the file; lost_exits were dropped
 *     guest_ns, hypervisor_ns, preempted_ns, waiting_ns, idle_ns, blocked_ns, unknown_ns
 *                     which add up to end - start
 *     preempted_by, waiting_by   {tid: ns}, by the task that held the CPU; 0 is the idle task
 *     after_halt_ns   from each halt exit to the next entry: idle time as KVM events alone show it
 *
 * With --truth-files, each after a line of column names:
 *   truth-NAME.tsv    cpu, stored, true_ns: one row a guest event. Each CPU's rows are in the
 *                     order of its events; CPUs are interleaved.
 *   truth-states.tsv  guest, vcpu, start, end, state, host_cpu, holder_tid: one row an interval,
 *                     in order for each vCPU. -1 stands for no CPU, and for no holder.
 *
 * States change at the timestamps of kvm_entry, kvm_exit, sched_switch and sched_wakeup. A vCPU is
 * unknown until the first of those that concerns it. Halt polling and user space are hypervisor
 * time. A preempted or waiting vCPU is charged to the holder of the CPU whose queue it is in: the
 * one it left, sched_wakeup's target_cpu, or from a sched_migrate_task on, its dest_cpu.
 *
 * The states are what happened, not what the file still shows: --lost and --no-sched leave them
 * as they would be with every event recorded.
 */
#ifndef GEN_TRUTH_H
#define GEN_TRUTH_H

#include "vcpu.h"

void truth_write(const struct host *host, const GPtrArray *guests, const struct vcpu *vcpus,
		 int n_vcpus);

#endif
