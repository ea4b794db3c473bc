# SPDX-License-Identifier: LGPL-2.1-or-later
"""vmshark stalls against the truth of generated sessions."""
import random

from support.analysis import between, by_tid, pick, report, rows, seconds
from support.harness import TestCase
from support.truth import STOLEN, Truth, clipped, stolen_by, totals

KEYS = ("duration_ns", "start", "end", "host_tid", "guest_pid", "cause", "exit_reason", "complete")


def described(stall):
    return *pick(stall, *KEYS), by_tid(stall["by"])


def true_stall(vcpu, stretch):
    lost, thieves = totals(stretch.intervals), stolen_by(stretch.intervals)
    lost["hypervisor"] -= stretch.polled_ns
    del lost["idle"], thieves[0]
    return (lost.total(), stretch.start, stretch.end, vcpu.tid, vcpu.victim(stretch),
            max(lost, key=lost.get), stretch.reason, stretch.complete, thieves)


class Stalls(TestCase):
    def begin(self, *options):
        self.session = self.generate("--host-cpus=3", "--seconds=0.2", "--truth-files", *options)
        self.truth = Truth(self.session)
        # Towards the end, a guest's trace no longer tells who paid.
        self.end = self.session.truth["end"] - 10**7

    def longest(self, start, end):
        stalls = (true_stall(vcpu, stretch) for vcpu in self.truth.vcpus for stretch in vcpu.stretches
                  if stretch.end > start and end >= max(
                      [stretch.start] + [i.end for i in stretch.intervals if i.state == "idle"]))
        return sorted(stalls, key=lambda stall: (-stall[0], stall[1]))

    def test_the_longest_come_first(self):
        self.begin()
        first = self.session.truth["start"]
        for start, top in ((first, 1), (first, 20), (first, 1500), (first + 10**8, 300)):
            with self.subTest(start=start, top=top):
                stalls = rows("stalls", f"--top={top}", self.session.folder, *between(start, self.end))
                self.assert_same_rows([described(stall) for stall in stalls],
                                      self.longest(start, self.end)[:top])

    def test_a_moment_inside_a_stall_is_explained_by_it(self):
        self.begin()
        for stall in self.longest(0, self.end)[:200:20]:
            self.assertIn(stall, map(described, rows("stalls", "--at", seconds(stall[2] - 1),
                                                     self.session.folder)))

    def moments(self, times):
        for time in times:
            found = report("stalls", "--at", seconds(time), self.session.folder)["vcpus"]
            for row, vcpu in zip(found, self.truth.vcpus, strict=True):
                yield row, vcpu, time

    def test_each_vcpu_at_a_moment(self):
        self.begin("--drift-ppm=0", "--wander-ns=0")
        edges = random.Random(1).sample([i.end for i in self.truth.vcpus[1].intervals if i.end < self.end], 15)
        for row, vcpu, time in self.moments(edge - before for edge in edges for before in (0, 1)):
            interval = vcpu.at(time)
            self.assertEqual(pick(row, "state", "host_cpu", "holder_tid", "guest_pid"),
                             (interval.state, interval.cpu if interval.cpu >= 0 else None,
                              interval.holder if interval.state in STOLEN else None, vcpu.task_at(time)))

    def test_lost_events_invent_no_stall(self):
        self.begin("--lost=12")
        stalls = rows("stalls", "--top=2000", self.session.folder)
        self.assertEqual({stall["complete"] for stall in stalls}, {True, False})
        for stall in stalls:
            times = totals(clipped(self.truth.by_tid[stall["host_tid"]].intervals, *pick(stall, "start", "end")))
            self.assertEqual({state: stall["states"][f"{state}_ns"] for state in times}, times)
