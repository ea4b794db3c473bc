# SPDX-License-Identifier: LGPL-2.1-or-later
"""vmshark exits against the truth of generated sessions."""
import math
import re
from collections import Counter

from support.analysis import between, pick, rows
from support.harness import USAGE, TestCase, grouped, run, vmshark
from support.truth import Truth, totals

FIGURES = ("count", "timed", "total_ns", "p50_ns", "p99_ns", "max_ns", "asleep_ns", "steal_ns")


def figures(stretches):
    """Those of FIGURES, and the histogram."""
    timed = [totals(stretch.intervals) for stretch in stretches if stretch.complete]
    times, whole = sorted(states["hypervisor"] for states in timed), sum(timed, Counter())
    ranked = [times[math.ceil(len(times) * percent / 100) - 1] for percent in (50, 99, 100) if times]
    return (len(stretches), len(times), *([sum(times), *ranked] if times else [None] * 4),
            whole["idle"] + whole["blocked"], whole["preempted"] + whole["waiting"],
            Counter(1 << time.bit_length() - 1 for time in times))


class Exits(TestCase):
    def begin(self, *options):
        self.session = self.generate("--host-cpus=3", "--seconds=0.2", "--truth-files", *options)
        self.truth = Truth(self.session)

    def check(self, options=(), columns=None, start=0, end=1 << 62):
        """`columns` gives each further key's true value for a vCPU and a stretch."""
        columns = {"guest": lambda vcpu, _: vcpu.guest, "reason": lambda _, s: s.reason, **(columns or {})}
        exits = rows("exits", self.session.folder, *options, *between(start, end))
        groups = grouped(((vcpu, s) for vcpu in self.truth.vcpus for s in vcpu.stretches
                          if start <= s.start <= end),
                         lambda pair: tuple(value(*pair) for value in columns.values()))
        self.assert_same_rows(
            sorted(((pick(row, *columns), *pick(row, *FIGURES),
                     {bucket["from_ns"]: bucket["count"] for bucket in row["histogram"]})
                    for row in exits), key=lambda row: str(row[0])),
            sorted(((key, *figures([s for _, s in pairs])) for key, pairs in groups.items()),
                   key=lambda row: str(row[0])))
        return exits

    def test_counts_by_reason(self):
        for options in ((), ("--isa=svm",), ("--instance",), ("--sparse-vcpu-ids", "--vcpus=4"),
                        ("--tsc-khz=2445406",), ("--no-map",), ("--no-sched",), ("--lost=5",)):
            with self.subTest(options):
                session = self.generate("--host-cpus=3", "--seconds=0.2", *options)
                self.assertEqual(
                    {pick(row, "guest", "vcpu", "reason"): row["count"]
                     for row in rows("exits", "--by=vcpu", session.folder)},
                    {(vcpu["guest"], vcpu["vcpu"], reason): count for vcpu in session.truth["vcpus"]
                     for reason, count in vcpu["exits_by_reason"].items()})

    def test_times_and_histograms(self):
        self.begin("--isa=svm")
        self.assert_sorted([(row["guest"], -row["total_ns"]) for row in self.check()])
        stretches = self.truth.vcpus[0].stretches
        self.check(start=stretches[100].start, end=stretches[400].start)
        self.check(start=stretches[100].start + 1, end=stretches[105].start - 1)

    def test_drill_downs(self):
        self.begin()
        listing = run("trace-cmd", "dump", "--kallsyms", "-i", self.session.guests[0]).stdout
        symbols = [(int(address, 16), name) for address, name in re.findall(r"(\w+) T (\w+)", listing)]
        columns = {
            "vcpu": {"vcpu": lambda vcpu, _: vcpu.number},
            "detail": {"detail": lambda _, s: s.detail},
            "task": {"guest_pid": lambda vcpu, s: vcpu.task_at(s.start)},
            "function": {"function": lambda _, s: max(pair for pair in symbols if pair[0] <= s.rip)[1]},
        }
        columns[",".join(columns)] = {key: value for one in columns.values() for key, value in one.items()}
        for by, keys in columns.items():
            with self.subTest(by):
                # A guest's trace ends before its last exit.
                self.check([f"--by={by}"], keys, end=self.session.truth["end"] - 10**7)

    def test_one_reason_of_one_guest(self):
        exits = rows("exits", "--reason=hlt", "--guest=vm1", self.generate().folder)
        self.assertEqual([pick(row, "guest", "reason") for row in exits], [("vm1", "HLT")])

    def test_wrong_usage(self):
        folder = self.generate().folder
        self.assertIn('"cpu"', vmshark("exits", "--by=vcpu,cpu", folder, status=USAGE).stderr)
        self.assertIn("vm0, vm1", vmshark("exits", "--guest=vm7", folder, status=USAGE).stderr)
