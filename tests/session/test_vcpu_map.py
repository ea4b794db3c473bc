# SPDX-License-Identifier: LGPL-2.1-or-later
"""A GUEST option that the events contradict is corrected."""
import struct

from support.analysis import pick, rows, vcpu_map
from support.harness import TestCase, machines, replace_bytes

NOISY = ("--bias-ns=20000", "--jitter-ns=3000")


def pairs(tids):
    return b"".join(struct.pack("<Ii", *pair) for pair in enumerate(tids))


class VcpuMap(TestCase):
    def check(self, falsify, *options):
        """`falsify` turns the true threads of vm0 and vm1, and another task, into those listed."""
        session = self.generate("--vcpus=3", "--seconds=0.3", *options)
        true = [session.machines[name]["host_tids"] for name in ("vm0", "vm1")]
        bystander = min(map(int, session.machines["host"]["tasks"]))
        for tids in true:
            replace_bytes(session.host, pairs(tids), pairs(-tid for tid in tids))
        for tids, listed in zip(true, falsify(*true, bystander)):
            replace_bytes(session.host, pairs(-tid for tid in tids), pairs(listed))
        self.assertEqual(vcpu_map(rows("vcpus", session.folder)), vcpu_map(session.truth["vcpus"]))
        self.assertEqual([[vcpu["host_tid"] for vcpu in machine["vcpus"]]
                          for machine in machines(session.folder)[1:]], true)
        self.assertEqual({pick(row, "outside", "in_doubt") for row in rows("clock", session.folder)},
                         {(0, False)})

    def check_all(self, *options):
        for name, falsify in {
                "vCPUs swapped": lambda a, b, _: (a[::-1], b),
                "guests swapped": lambda a, b, _: (b, a),
                "shifted up": lambda a, b, _: ([tid + 1 for tid in a], b),
                "shifted down": lambda a, b, _: (a, [tid - 1 for tid in b]),
                "one missing": lambda a, b, _: ([a[0], -1, a[2]], [0, *b[1:]]),
                "one repeated": lambda a, b, _: ([a[0], a[0], a[2]], b),
                "no vCPU thread": lambda a, b, other: ([other, *a[1:]], b),
                "no such threads": lambda a, b, _: ([7, 8, 9], b),
                "another guest's thread": lambda a, b, _: ([*a[:2], b[2]], b)}.items():
            with self.subTest(name):
                self.check(falsify, *options)

    def test_with_a_right_clock(self):
        self.check_all()

    def test_with_a_clock_that_is_off(self):
        self.check_all(*NOISY)

    def test_no_map_with_a_clock_that_is_off(self):
        session = self.generate("--no-map", "--seconds=0.3", *NOISY)
        self.assertEqual(vcpu_map(rows("vcpus", session.folder)), vcpu_map(session.truth["vcpus"]))
