# SPDX-License-Identifier: LGPL-2.1-or-later
"""What happened in a session generated with --truth-files, by those files and trace-cmd's listing."""
import re
from bisect import bisect_left, bisect_right
from collections import Counter, namedtuple
from functools import cached_property

from support import trace_cmd
from support.harness import grouped, read_tsv

Interval = namedtuple("Interval", "start end state cpu holder")
# From an exit to the next entry, or to the end of the trace.
Stretch = namedtuple("Stretch", "start end reason detail rip intervals polled_ns complete")

STOLEN = ("preempted", "waiting")
_DETAILS = {"kvm_msr": ("MSR", "ecx"), "kvm_pio": ("port", "port"), "kvm_mmio": ("MMIO", "gpa")}


def field(record, name, base=0):
    """Of a raw listing."""
    return int(re.search(rf"\b{name}=(\w+)", record.info)[1], base)


def clipped(intervals, start, end):
    """The parts of sorted intervals that lie between two times."""
    first = bisect_right(intervals, start, key=lambda interval: interval.end)
    parts = intervals[first:bisect_left(intervals, end, key=lambda interval: interval.start)]
    for edge in (0, -1) if parts else ():
        parts[edge] = parts[edge]._replace(start=max(parts[edge].start, start), end=min(parts[edge].end, end))
    return parts


def totals(intervals, key=lambda interval: interval.state):
    sums = Counter()
    for interval in intervals:
        sums[key(interval)] += interval.end - interval.start
    return +sums


def stolen_by(intervals):
    """By host thread; the idle task is 0."""
    return totals((i for i in intervals if i.state in STOLEN), lambda i: i.holder)


def true_times(session, guest):
    """Of each CPU's events."""
    rows = grouped(read_tsv(session.folder / f"truth-{guest}.tsv"), lambda row: int(row["cpu"]))
    return {cpu: [int(row["true_ns"]) for row in own] for cpu, own in rows.items()}


class Vcpu:
    def __init__(self, truth, row, intervals):
        self.truth, self.guest, self.number, self.tid = truth, row["guest"], row["vcpu"], row["host_tid"]
        self.intervals = [Interval(int(i["start"]), int(i["end"]), i["state"], int(i["host_cpu"]),
                                   int(i["holder_tid"])) for i in intervals]

    def at(self, time):
        return clipped(self.intervals, time, time + 1)[0]

    @cached_property
    def stretches(self):
        found, records = [], None
        for record, printed in self.truth.host_records[self.tid]:
            if record.name == "kvm_exit":
                records = [record]
                found.append((re.search(r"reason (\S+)", printed.info)[1], records))
            elif records and records[-1].name != "kvm_entry":
                records.append(record)
        return [self._stretch(*pair) for pair in found]

    def _stretch(self, reason, records):
        start, complete = records[0].ts, records[-1].name == "kvm_entry"
        end = records[-1].ts if complete else self.intervals[-1].end
        details = ("%s 0x%x" % (_DETAILS[r.name][0], field(r, _DETAILS[r.name][1], 16))
                   for r in records if r.name in _DETAILS)
        polled = sum(field(r, "ns") for r in records
                     if r.name == "kvm_vcpu_wakeup" and not field(r, "waited"))
        return Stretch(start, end, reason, next(details, None), field(records[0], "guest_rip"),
                       clipped(self.intervals, start, end), polled, complete)

    @cached_property
    def tasks(self):
        """Intervals whose state is a guest pid, from the CPU's first event to the guest's last."""
        records = [r for r in trace_cmd.report(self.truth.session.folder / f"trace-{self.guest}.dat", "-R")
                   if r.cpu == self.number]
        cpus = true_times(self.truth.session, self.guest)
        times, last = cpus[self.number], max(map(max, cpus.values()))
        runs = [(time, field(record, "next_pid") if record.name == "sched_switch" else record.pid)
                for time, record in zip(times, records, strict=True)]
        return [Interval(start, end, pid, self.number, -1)
                for (start, pid), end in zip(runs, times[1:] + [last])]

    def task_at(self, time):
        return next((run.state for run in clipped(self.tasks, time, time + 1)), None)

    def victim(self, stretch):
        """A generated guest idles only in a halt, and always wakes up for a task."""
        pid = self.task_at((stretch.start + stretch.end) // 2)
        if pid != 0:
            return pid
        return next((run.state for run in self.tasks if run.start > stretch.end and run.state), 0)


class Truth:
    def __init__(self, session):
        self.session = session
        intervals = grouped(read_tsv(session.folder / "truth-states.tsv"),
                            lambda row: (row["guest"], int(row["vcpu"])))
        self.vcpus = [Vcpu(self, row, intervals[row["guest"], row["vcpu"]])
                      for row in session.truth["vcpus"]]
        self.by_tid = {vcpu.tid: vcpu for vcpu in self.vcpus}

    @cached_property
    def host_records(self):
        """By pid: each record raw, and as its print format has it."""
        pairs = zip(trace_cmd.report(self.session.host, "-R"), trace_cmd.report(self.session.host, "-N"))
        return grouped(pairs, lambda pair: pair[0].pid)
