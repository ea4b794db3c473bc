# SPDX-License-Identifier: LGPL-2.1-or-later
"""vmshark vcpus against the truth of generated sessions."""
import random
from collections import Counter

from support.analysis import between, by_tid, pick, report, rows, state_times, vcpu_map
from support.harness import TestCase, vmshark
from support.truth import STOLEN, Truth, clipped, stolen_by, totals

OVERCOMMITTED = ("--host-cpus=2", "--guests=3", "--seconds=0.2")
SCHEDULER_STATES = ("hypervisor_ns", "preempted_ns", "waiting_ns", "blocked_ns", "steal_ns")


def holders(row, state):
    idle = row["throttled_ns" if state == "preempted" else "wakeup_latency_ns"]
    return +Counter({**by_tid(row["preempted_by"], f"{state}_ns"), 0: idle})


class Totals(TestCase):
    def assert_true_totals(self, session, vcpus):
        self.assertEqual(len(vcpus), len(session.truth["vcpus"]))
        for row, truth in zip(vcpus, session.truth["vcpus"]):
            self.assertEqual(pick(row, "vcpu", "host_tid", "exits"), pick(truth, "vcpu", "host_tid", "exits"))
            self.assertEqual(state_times(row), state_times(truth))
            self.assertEqual(row["steal_ns"], truth["preempted_ns"] + truth["waiting_ns"])
            self.assertEqual(row["unattributed_ns"], 0)
            for state in STOLEN:
                self.assertEqual(holders(row, state),
                                 {int(tid): ns for tid, ns in truth[f"{state}_by"].items()})
            self.assertEqual([culprit["task"] for culprit in row["preempted_by"]],
                             [session.machines["host"]["tasks"][str(culprit["tid"])]
                              for culprit in sorted(row["preempted_by"], key=lambda c: -c["ns"])])

    def test_every_kind_of_session(self):
        for seed, options in enumerate((
                (), ("--host-cpus=1",), ("--host-cpus=16",), ("--isa=svm",), ("--instance",),
                ("--sparse-vcpu-ids", "--vcpus=4"), ("--tsc-khz=2445406",), ("--scale=1.25",),
                ("--no-map",), ("--no-map", "--sparse-vcpu-ids", "--vcpus=4", "--host-cpus=8"),
                ("--big-endian", "--long=4", "--compression=zstd"), ("--seconds=3",))):
            with self.subTest(options):
                session = self.generate(*OVERCOMMITTED, f"--seed={seed}", *options)
                vcpus = rows("vcpus", session.folder)
                self.assertEqual(vcpu_map(vcpus), vcpu_map(session.truth["vcpus"]))
                self.assert_true_totals(session, vcpus)

    def test_a_host_alone_names_each_vm_by_its_lowest_thread(self):
        session = self.generate(*OVERCOMMITTED, "--no-sync", "--sparse-vcpu-ids", "--vcpus=3")
        vcpus = rows("vcpus", "--no-peers", session.host)
        self.assert_true_totals(session, vcpus)
        self.assertEqual([row["guest"] for row in vcpus],
                         ["vm-%d" % session.machines[truth["guest"]]["host_tids"][0]
                          for truth in session.truth["vcpus"]])
        self.assertEqual(vcpu_map(rows("vcpus", "--no-peers", "--guest", vcpus[3]["guest"], session.host)),
                         vcpu_map(vcpus[3:6]))

    def test_without_scheduler_events(self):
        session = self.generate(*OVERCOMMITTED, "--no-sched", "--truth-files")
        result = report("vcpus", session.folder)
        for row, truth, vcpu in zip(result["vcpus"], session.truth["vcpus"], Truth(session).vcpus,
                                    strict=True):
            self.assertEqual(set(pick(row, *SCHEDULER_STATES)), {None})
            self.assertEqual(pick(row, "exits", "guest_ns", "idle_ns"),
                             pick(truth, "exits", "guest_ns", "after_halt_ns"))
            self.assertEqual(row["outside_ns"] + row["idle_ns"], sum(s.end - s.start for s in vcpu.stretches))
            self.assertEqual(sum(state_times(row).values()), result["to"] - result["from"])
        text = vmshark("vcpus", session.folder)
        self.assertRegex(text.stderr, r"trace-cmd record -e kvm .*sched_switch .*sched_wakeup")
        self.assertRegex(text.stdout, r"\nvm0 +0 +[\d.]+ \w+ +- +- +- +[\d.]+ \w+ +- ")

    def test_a_whole_recording_needs_no_advice(self):
        self.assertEqual(vmshark("vcpus", self.generate().folder).stderr, "")


class Ranges(TestCase):
    def setUp(self):
        self.session = self.generate(*OVERCOMMITTED, "--truth-files")
        self.truth = Truth(self.session)

    def random_ranges(self, count):
        rng = random.Random(1)
        start, end = pick(self.session.truth, "start", "end")
        edges = [interval.start for vcpu in self.truth.vcpus for interval in vcpu.intervals]
        margin = (end - start) // 4

        def draw():
            return rng.choice((rng.randint(start - margin, end + margin), rng.choice(edges)))

        yield from ((start, end), (1, 2 * end), (start - 9, start - 1), (end + 1, end + 9), (end, end))
        for _ in range(count):
            first = draw()
            yield sorted((first, rng.choice((draw(), first + rng.randint(0, 5000)))))

    def test_states_blame_and_exits_of_any_range(self):
        for start, end in self.random_ranges(60):
            vcpus = rows("vcpus", self.session.folder, *between(start, end))
            for row, vcpu in zip(vcpus, self.truth.vcpus, strict=True):
                with self.subTest(start=start, end=end, tid=vcpu.tid):
                    intervals = clipped(vcpu.intervals, start, end)
                    expected = totals(intervals)
                    expected["unknown"] += end - start - expected.total()
                    self.assertEqual(state_times(row), +expected)
                    self.assertEqual(holders(row, "preempted") + holders(row, "waiting"), stolen_by(intervals))
                    self.assertEqual(row["exits"], sum(start <= s.start <= end for s in vcpu.stretches))

    def test_time_that_guest_tasks_lost(self):
        expected = {}
        for vcpu in self.truth.vcpus:
            for stretch in vcpu.stretches:
                times, key = totals(stretch.intervals), (vcpu.guest, vcpu.victim(stretch))
                lost, stolen = expected.get(key, (0, 0))
                expected[key] = (lost + times.total() - times["idle"] - stretch.polled_ns,
                                 stolen + times["preempted"] + times["waiting"])
        tasks = report("vcpus", self.session.folder)["guest_tasks"]
        self.assertEqual({pick(task, "guest", "guest_pid"): pick(task, "lost_ns", "steal_ns")
                          for task in tasks if task["guest_pid"] is not None},
                         {key: times for key, times in expected.items() if key[1]})
        self.assert_sorted([-task["lost_ns"] for task in tasks])
        for task in (task for task in tasks if task["guest_pid"]):
            self.assertEqual(task["guest_task"],
                             self.session.machines[task["guest"]]["tasks"][str(task["guest_pid"])])

    def test_a_thief_that_is_a_vcpu_is_named_with_its_guest_tasks(self):
        # With no drift the recorded clock is exact, so that the tasks' shares are too.
        session = self.generate(*OVERCOMMITTED, "--truth-files", "--drift-ppm=0", "--wander-ns=0")
        truth = Truth(session)
        start, end = session.truth["start"] + 5 * 10**7, session.truth["end"] - 5 * 10**7
        row, vcpu = rows("vcpus", session.folder, *between(start, end))[0], truth.vcpus[0]
        got, expected = {}, {}
        for culprit in (culprit for culprit in row["preempted_by"] if culprit["tid"] in truth.by_tid):
            thief = truth.by_tid[culprit["tid"]]
            got[pick(culprit, "guest", "vcpu")] = {t["guest_pid"]: t["ns"] for t in culprit["guest_tasks"]}
            expected[thief.guest, thief.number] = sum(
                (totals(clipped(thief.tasks, i.start, i.end))
                 for i in clipped(vcpu.intervals, start, end) if i.holder == thief.tid), Counter())
        self.assert_same_rows(list(got.items()), list(expected.items()))
