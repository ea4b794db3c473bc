# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the commands that analyse a session, and reads their JSON."""
import json

from support import kernel_formats
from support.harness import TestCase, vmshark
from support.trace_builder import Trace

STATES = ("guest", "hypervisor", "preempted", "waiting", "idle", "blocked", "outside", "unknown")
VCPU, HOG, OTHER_HOG = 500, 600, 601


def report(command, *args, **options):
    return json.loads(vmshark(command, "--json", *args, **options).stdout)


def rows(command, *args, **options):
    return report(command, *args, **options)["guests" if command == "clock" else command]


def seconds(ns):
    return "%d.%09d" % divmod(ns, 10**9)


def between(start, end):
    return f"--from={seconds(start)}", f"--to={seconds(end)}"


def pick(row, *keys):
    return tuple(row[key] for key in keys)


def state_times(row):
    """Without the states that are zero or null."""
    return {state: row[f"{state}_ns"] for state in STATES if row.get(f"{state}_ns")}


def by_tid(culprits, key="ns"):
    return {culprit["tid"]: culprit[key] for culprit in culprits if culprit[key]}


def vcpu_map(vcpus):
    return [pick(vcpu, "guest", "vcpu", "host_tid") for vcpu in vcpus]


class BuiltHostCase(TestCase):
    """A test adds events to `host`, most of them through its thread `vcpu`."""

    def setUp(self):
        self.begin(kernel_formats.X86)

    def begin(self, formats):
        self.host = Trace(formats)
        self.vcpu = self.host.task(VCPU, "CPU 0/KVM")
        self.host.names.update({HOG: "hog", OTHER_HOG: "other-hog"})

    def write(self):
        return self.host.write(self.folder() / "trace.dat")

    def rows(self, command, *args):
        return rows(command, self.write(), *args)

    def assert_states(self, *args, **expected):
        """Returns the vCPU's row."""
        row, = (row for row in self.rows("vcpus", *args) if row["host_tid"] == VCPU)
        self.assertEqual(state_times(row), expected)
        return row
