# SPDX-License-Identifier: LGPL-2.1-or-later
"""Events in any order, as filters and paused tracing leave them, still give a sound timeline."""
import csv
import random

from support import kernel_formats as kernel
from support.harness import TestCase, vmshark
from support.trace_builder import RUNNABLE, SLEEPING, Trace

N_CPUS, HOGS = 3, (600, 601)


def random_trace(draw):
    trace = Trace(n_cpus=N_CPUS)
    vcpus = [trace.task(500 + number, f"CPU {number}/KVM") for number in range(2)]
    for number, vcpu in enumerate(vcpus):
        vcpu.enter(10 * number + 10).exit(10 * number + 15)
    for time in range(100, 30000, 10):
        vcpu, hog = draw.choice(vcpus), draw.choice(HOGS)
        if draw.random() < 0.2:
            vcpu.cpu = draw.randrange(N_CPUS)
        draw.choice((
            lambda: vcpu.enter(time),
            lambda: vcpu.exit(time, draw.choice((kernel.VMX_HLT, kernel.VMX_INTERRUPT))),
            lambda: vcpu.leave(time, hog, draw.choice((RUNNABLE, SLEEPING))),
            lambda: vcpu.arrive(time, hog),
            lambda: vcpu.wake(time, by=hog, on=draw.randrange(N_CPUS)),
            lambda: trace.switch(time, draw.randrange(N_CPUS), *HOGS)))()
    return trace


class RandomEvents(TestCase):
    def test_intervals_follow_each_other_on_real_cpus(self):
        folder = self.folder()
        for seed in range(10):
            with self.subTest(seed):
                vmshark("export", random_trace(random.Random(seed)).write(folder / "a.dat"), "-o", folder / "a.csv")
                rows = list(csv.DictReader((folder / "a.csv").read_text().splitlines()))
                self.assertGreater(len(rows), 500)
                for row, following in zip(rows, rows[1:]):
                    self.assertLess(int(row["start_ns"]), int(row["end_ns"]))
                    self.assertLess(int(row["host_cpu"] or 0), N_CPUS)
                    if row["host_tid"] == following["host_tid"]:
                        self.assertEqual(row["end_ns"], following["start_ns"])
