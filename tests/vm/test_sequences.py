# SPDX-License-Identifier: LGPL-2.1-or-later
"""States where the host's events are irregular, partial or missing."""
from support import kernel_formats as kernel
from support.analysis import HOG, OTHER_HOG, VCPU, BuiltHostCase, between, by_tid, pick
from support.harness import vmshark

MS = 10**6


class EntriesAndExits(BuiltHostCase):
    def test_exit_follows_exit(self):
        self.vcpu.enter(100).exit(200, kernel.VMX_MSR_WRITE).exit(500).enter(510).exit(600)
        self.assertEqual(self.assert_states(guest=190, unknown=300, outside=10)["exits"], 3)
        self.assertEqual({row["reason"]: pick(row, "count", "total_ns") for row in self.rows("exits")},
                         {"MSR_WRITE": (1, None), "EXTERNAL_INTERRUPT": (2, 10)})

    def test_entry_follows_entry(self):
        self.vcpu.enter(100).enter(400).exit(450).enter(460)
        self.assert_states(unknown=300, guest=50, outside=10)

    def test_moves_between_cpus_with_no_switch_recorded(self):
        for step in range(6):
            self.vcpu.cpu = step % 2
            self.vcpu.enter(100 * step + 100).exit(100 * step + 170)
        self.assertEqual(self.assert_states(guest=420, outside=150)["exits"], 6)

    def test_a_name_alone_makes_no_vcpu(self):
        self.host.task(OTHER_HOG, "CPU 9/KVM", cpu=1).arrive(120).sleep(150)
        self.vcpu.enter(100).exit(200)
        self.assertEqual([row["host_tid"] for row in self.rows("vcpus")], [VCPU])

    def test_switch_out_before_the_exit_is_logged(self):
        self.vcpu.enter(100).leave(200, HOG).arrive(1200, HOG).exit(1210).enter(1230)
        row = self.assert_states(guest=100, preempted=1000, hypervisor=30)
        self.assertEqual((row["exits"], by_tid(row["preempted_by"])), (1, {HOG: 1000}))
        self.assertEqual([pick(stall, "start", "duration_ns", "cause") for stall in self.rows("stalls")],
                         [(200, 1030, "preempted")])

    def test_switch_out_before_a_halt_is_logged(self):
        self.vcpu.enter(100).leave(200, HOG).arrive(1200, HOG).exit(1210, kernel.VMX_HLT).sleep(1240)
        self.vcpu.wake(5240).arrive(5250).log(5255, "kvm_vcpu_wakeup", ns=4035, waited=1).enter(5260)
        row = self.assert_states(guest=100, preempted=1000, hypervisor=50, idle=4000, waiting=10)
        self.assertEqual(row["hypervisor"]["polling_ns"], 20)

    def test_parts_of_the_hypervisors_time(self):
        self.vcpu.arrive(90).enter(100).exit(200, kernel.VMX_HLT)
        self.vcpu.log(1205, "kvm_vcpu_wakeup", ns=1000).enter(1210).exit(1300, kernel.VMX_IO)
        self.vcpu.log(1320, "kvm_userspace_exit").log(1620, "kvm_fpu", load=1).enter(1650)
        row = self.assert_states(guest=190, hypervisor=1370)
        self.assertEqual(row["hypervisor"], dict(kernel_ns=70, user_ns=300, polling_ns=1000))
        self.assertEqual([pick(stall, "start", "resumed", "duration_ns") for stall in self.rows("stalls")],
                         [(1300, 1300, 350), (200, 1205, 10)])

    def test_a_poll_that_is_preempted_is_still_a_poll(self):
        self.vcpu.enter(100).exit(200, kernel.VMX_HLT).leave(300, HOG).arrive(1300, HOG)
        self.vcpu.log(1310, "kvm_vcpu_wakeup", ns=1100).enter(1315)
        row = self.assert_states(guest=100, hypervisor=115, preempted=1000)
        self.assertEqual(row["hypervisor"]["polling_ns"], 100)


class Scheduling(BuiltHostCase):
    def test_preempted_after_a_wake_up_that_was_not_recorded(self):
        self.vcpu.arrive(50).sleep(100).leave(300, HOG).wake(400, by=HOG).arrive(500, HOG, cpu=1)
        self.vcpu.enter(600).exit(700).enter(710).exit(2000).enter(2010).exit(3000)
        self.host.switch(1000, 0, HOG, OTHER_HOG)
        row = self.assert_states(unknown=200, preempted=200, hypervisor=170, guest=2380)
        self.assertEqual(by_tid(row["preempted_by"]), {HOG: 200})

    def test_a_state_that_a_broken_format_cannot_name(self):
        self.host.formats["sched_switch"] = kernel.Format(
            "char prev_comm, int prev_pid, int prev_prio, long prev_state, "
            "char next_comm, int next_pid, int next_prio", '"%s", REC->((', "sched")
        self.vcpu.enter(100).exit(200).leave(210, HOG, state=256).arrive(1210, HOG).enter(1220)
        self.assert_states(guest=100, hypervisor=20, unknown=1000)

    def test_preempted_bit_comes_from_the_print_format(self):
        # In the old kernels, 256 is a task that is being woken.
        for bit, letters, asleep in ((256, "SDTtXZPI", 128), (1024, "SDTtZXxKWP", 256),
                                     (2048, "SDTtZXxKWPN", 1024 | 2), (4096, "SDTtZXxKWPNn", 256)):
            with self.subTest(bit):
                self.begin({**kernel.X86, **kernel.sched_switch(bit, letters)})
                self.vcpu.enter(100).exit(200).leave(200, HOG, bit).arrive(1200, HOG)
                self.vcpu.leave(1200, HOG).arrive(1400, HOG)
                self.vcpu.leave(1400, 0, asleep).wake(1430).arrive(1434).enter(1434)
                self.assert_states(guest=100, preempted=1200, blocked=30, waiting=4)

    def halt(self, to=0):
        return self.vcpu.enter(100).exit(200, kernel.VMX_HLT).sleep(210, to)

    def test_sched_waking_alone(self):
        self.halt(HOG).wake(1210, "sched_waking", on=1).arrive(1510, HOG).enter(1520)
        row = self.assert_states(guest=100, hypervisor=20, idle=1000, waiting=300)
        self.assertEqual(by_tid(row["preempted_by"]), {HOG: 300})

    def test_sched_waking_names_the_cpu_of_before(self):
        self.host.switch(100, 1, 0, OTHER_HOG)
        self.halt(HOG).wake(1210, "sched_waking", HOG).arrive(1510, OTHER_HOG, cpu=1).enter(1520)
        row = self.assert_states(guest=100, hypervisor=20, idle=1000, waiting=300)
        self.assertEqual(by_tid(row["preempted_by"]), {OTHER_HOG: 300})

    def test_sched_wakeup_wins_over_sched_waking(self):
        self.halt().wake(1110, "sched_waking").wake(1210).arrive(1510).enter(1520)
        row = self.assert_states(guest=100, hypervisor=20, idle=1000, waiting=300)
        self.assertEqual(pick(row, "preempted_by", "wakeup_latency_ns", "throttled_ns"), ([], 300, 0))

    def test_without_wake_ups_waiting_is_null(self):
        self.halt().arrive(1510).enter(1520)
        self.assertIsNone(self.assert_states(guest=100, hypervisor=20, idle=1300)["waiting_ns"])
        self.assertIn("-e sched:sched_wakeup", vmshark("vcpus", self.write()).stderr)

    def test_wake_up_of_a_task_that_never_left_its_cpu(self):
        for event in ("sched_wakeup", "sched_waking"):
            with self.subTest(event):
                self.begin(kernel.X86)
                self.vcpu.enter(100).wake(150, event, on=1).exit(200, kernel.VMX_HLT)
                self.vcpu.wake(220, event, on=1).enter(250).exit(300, kernel.VMX_HLT).sleep(310)
                self.vcpu.wake(1310, event).arrive(1315).enter(1320)
                self.assert_states(guest=150, hypervisor=65, idle=1000, waiting=5)

    def test_wake_up_that_begins_before_the_task_has_left(self):
        self.vcpu.enter(100).exit(200, kernel.VMX_HLT).wake(205, "sched_waking", on=1).sleep(210, HOG)
        self.vcpu.arrive(510, HOG).enter(520)
        self.assert_states(guest=100, hypervisor=20, waiting=300)

    def test_wake_up_of_a_preempted_task(self):
        self.vcpu.enter(100).exit(200).leave(210, HOG).wake(500, on=1).arrive(1210, HOG).enter(1220)
        self.assert_states(guest=100, hypervisor=20, preempted=1000)

    def test_throttled_thread_has_no_thief(self):
        self.vcpu.enter(100).exit(200).leave(210)
        self.host.switch(1210, 0, 0, HOG)
        self.vcpu.arrive(1240, HOG).enter(1250)
        row = self.assert_states(guest=100, hypervisor=20, preempted=1030)
        self.assertEqual((by_tid(row["preempted_by"]), row["throttled_ns"]), ({HOG: 30}, 1000))
        self.assertIn("throttled or migrating", vmshark("stalls", self.write()).stdout)

    def test_blame_follows_a_migration(self):
        self.host.switch(100, 1, 0, OTHER_HOG)
        self.vcpu.enter(100).exit(200).leave(210, HOG)
        self.host.add(510, 0, HOG, "sched_migrate_task", pid=VCPU, dest_cpu=1)
        self.vcpu.arrive(1210, OTHER_HOG, cpu=1).enter(1220)
        row = self.assert_states(guest=100, hypervisor=20, preempted=1000)
        self.assertEqual([pick(c, "task", "ns") for c in row["preempted_by"]],
                         [("other-hog", 700), ("hog", 300)])

    def test_thread_that_exits(self):
        self.vcpu.enter(100).exit(200).leave(230, HOG, kernel.TASK_DEAD)
        self.host.switch(5230, 0, HOG, 0)
        self.assert_states(guest=100, hypervisor=30, unknown=5000)
        self.assertEqual([pick(stall, "duration_ns", "complete") for stall in self.rows("stalls")],
                         [(30, False)])


class PartialTraces(BuiltHostCase):
    def setUp(self):
        super().setUp()
        self.host.switch(100, 1, 0, OTHER_HOG)

    def test_starts_in_the_guest(self):
        self.vcpu.exit(400).enter(410).exit(500)
        self.assert_states(unknown=300, hypervisor=10, guest=90)

    def test_starts_asleep(self):
        self.vcpu.wake(400).arrive(450).enter(460).exit(500)
        self.assert_states(unknown=300, waiting=50, hypervisor=10, guest=40)

    def test_starts_preempted(self):
        self.vcpu.arrive(450, HOG).enter(460).exit(500)
        self.assert_states(unknown=350, hypervisor=10, guest=40)

    def test_first_sleep_is_idle_only_if_a_halt_ends_after_it(self):
        self.vcpu.sleep(200).wake(1200).arrive(1250)
        self.vcpu.log(1255, "kvm_vcpu_wakeup", ns=1100, waited=1).enter(1260).exit(1300)
        self.assert_states(unknown=100, idle=1000, waiting=50, hypervisor=10, guest=40)
        self.begin(kernel.X86)
        self.vcpu.sleep(200).wake(1200).arrive(1250).enter(1260).exit(1300)
        self.assert_states(unknown=1000, waiting=50, hypervisor=10, guest=40)

    def test_events_lost_on_its_own_cpu(self):
        self.vcpu.enter(100).exit(200).enter(210)
        self.host.lose_events(0)
        self.vcpu.exit(1210).enter(1220)
        self.assert_states(guest=100, hypervisor=20, unknown=1000)

    def test_events_lost_on_another_cpu_leave_a_running_thread_known(self):
        self.host.lose_events(1)
        self.vcpu.enter(100).exit(200).leave(210, HOG).arrive(510, HOG).enter(520).exit(700)
        self.host.switch(600, 1, OTHER_HOG, 0)
        self.assert_states(guest=280, hypervisor=20, unknown=300)

    def test_thread_that_first_appears_late_in_a_large_file(self):
        early, end = self.host.task(400, "early"), 200 + 150_000 * 20
        # Its first switch is far from the first event that shows it to be a vCPU.
        self.host.switch(150, 1, VCPU, OTHER_HOG)
        for time in range(200, end, 20):
            early.enter(time).exit(time + 15)
        self.vcpu.arrive(end, OTHER_HOG, cpu=1).enter(end + 10).exit(end + 50)
        row = self.assert_states(unknown=50, preempted=end - 150, hypervisor=10, guest=40)
        self.assertEqual(by_tid(row["preempted_by"]), {OTHER_HOG: end - 150})


class BuffersApart(BuiltHostCase):
    """Every 10 ms the vCPU runs for 4, is preempted for 2 and idles for 4."""

    def record(self, kvm_rounds, scheduler_rounds):
        self.host.buffer_of_system["kvm"] = "virt"
        self.kvm_rounds = kvm_rounds
        for number in range(10):
            kvm, scheduler, at = number in kvm_rounds, number in scheduler_rounds, (number + 1) * 10 * MS
            if scheduler:
                self.vcpu.wake(at - 20).arrive(at - 10)
            if kvm:
                self.vcpu.enter(at).exit(at + 2 * MS)
            if scheduler:
                self.vcpu.leave(at + 2 * MS + 10, HOG).arrive(at + 4 * MS - 10, HOG)
            if kvm:
                self.vcpu.enter(at + 4 * MS).exit(at + 6 * MS, kernel.VMX_HLT)
            if scheduler:
                self.vcpu.sleep(at + 6 * MS + 10)

    def assert_at_most_the_truth(self, number):
        truth = dict(guest=4 * MS, hypervisor=40, preempted=2 * MS - 20, idle=4 * MS - 30, waiting=10,
                     blocked=0)
        row, = self.rows("vcpus", *between((number + 1) * 10 * MS, (number + 2) * 10 * MS))
        times = {state: row[f"{state}_ns"] for state in truth}
        self.assertEqual({state: ns for state, ns in times.items() if ns > truth[state]}, {}, number)
        if number in self.kvm_rounds[1:-1]:
            self.assertEqual(times["guest"], truth["guest"], number)
        if number == 4:
            self.assertEqual(times, truth)

    def check(self, kvm_rounds, scheduler_rounds):
        self.record(kvm_rounds, scheduler_rounds)
        for number in range(9):
            self.assert_at_most_the_truth(number)
        for row in self.rows("exits"):
            self.assertEqual((row["count"], row["max_ns"]), (len(kvm_rounds), 20))
        self.assertLessEqual(self.rows("stalls")[0]["duration_ns"], 2 * MS)

    def test_kvm_events_cover_less(self):
        self.check(range(3, 7), range(10))

    def test_scheduler_events_cover_less(self):
        self.check(range(10), range(3, 7))

    def test_each_covers_one_end(self):
        self.check(range(7), range(3, 10))
