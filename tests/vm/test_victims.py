# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which guest task pays for a stall."""
from support import kernel_formats as kernel
from support.analysis import HOG, VCPU, BuiltHostCase, pick, report, rows, seconds
from support.clock_cases import GUEST_ID, Sample
from support.trace_builder import Trace

WORKER, MS = 70, 10**6


class Victims(BuiltHostCase):
    def setUp(self):
        super().setUp()
        self.guest = Trace({}, 1, GUEST_ID)
        self.worker = self.guest.task(WORKER, "worker")
        self.host.add_guest("vm", self.guest, [VCPU], [Sample(0, 0)])
        self.vcpu.enter(100)

    def write(self):
        return self.guest.write(super().write().with_name("trace-vm.dat")).parent

    def losses(self):
        return [pick(task, "guest_task", "lost_ns", "steal_ns")
                for task in report("vcpus", self.write())["guest_tasks"]]

    def sleep_and_wait(self, start):
        """It is woken 2 ms later, and waits for 1 ms."""
        self.vcpu.exit(start, kernel.VMX_HLT).sleep(start + 10, HOG).wake(start + 2 * MS, by=HOG)
        self.vcpu.arrive(start + 3 * MS, HOG).log(start + 3 * MS, "kvm_vcpu_wakeup", ns=3 * MS - 10)
        self.vcpu.enter(start + 3 * MS + 10)

    def test_a_delayed_wake_up_costs_the_woken_task(self):
        self.worker.sleep(150)
        self.sleep_and_wait(MS)
        self.worker.arrive(4 * MS + 100)
        self.assertEqual([pick(stall, "guest_task", "cause", "start", "resumed", "duration_ns")
                          for stall in self.rows("stalls")], [("worker", "waiting", MS, 3 * MS, MS + 20)])
        self.assertEqual(self.losses(), [("worker", MS + 20, MS)])

    def test_a_wake_up_that_starts_no_task_costs_nobody(self):
        self.worker.sleep(150)
        self.sleep_and_wait(MS)
        self.sleep_and_wait(5 * MS)
        self.worker.arrive(8 * MS + 100)
        self.assertEqual([stall["start"] for stall in self.rows("stalls")], [5 * MS])

    def test_a_preempted_idle_task_is_no_victim(self):
        self.worker.sleep(150)
        self.vcpu.exit(MS).leave(MS, HOG).arrive(2 * MS, HOG).enter(2 * MS).exit(10 * MS)
        self.worker.arrive(9 * MS)
        self.assertEqual((self.rows("stalls"), self.losses()), ([], []))

    def test_a_marker_just_after_a_stall_is_explained_by_it(self):
        self.worker.log(150, "mark").log(2 * MS + 500, "mark").log(9 * MS, "mark")
        self.vcpu.exit(MS).leave(MS, HOG).arrive(2 * MS, HOG).enter(2 * MS).exit(10 * MS)
        folder = self.write()
        for time, expected in ((MS - 1, []), (MS, [MS]), (2 * MS + 500, [MS]), (9 * MS, [])):
            self.assertEqual([stall["start"] for stall in rows("stalls", folder, "--at", seconds(time))],
                             expected, time)
