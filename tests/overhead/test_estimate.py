# SPDX-License-Identifier: LGPL-2.1-or-later
"""--overhead, against counts by trace-cmd, the generator's truth, and arithmetic."""
from bisect import bisect_left
from collections import Counter

from overhead.calibrations import KINDS, overhead
from support import clock_cases, trace_cmd
from support import kernel_formats as kernel
from support.analysis import HOG, VCPU, BuiltHostCase, between, pick, report, rows
from support.corpus import SAMPLE
from support.harness import TestCase, grouped, replace_bytes, vmshark
from support.kernel_formats import Format
from support.trace_builder import Trace, pack
from support.truth import Truth

# Each kind has a digit of the sum to itself.
COSTS = {kind: 10**place for place, kind in enumerate(KINDS)}
EVENTS = {
    "sys_enter_ioctl": Format("int nr", system="syscalls"),
    "sys_enter": Format("long id", system="raw_syscalls"),
    "any_name": Format("u64 __probe_ip", system="any_group"),
    "on_return": Format("u64 __probe_func, u64 __probe_ret_ip", system="kprobes"),
    "in_qemu": Format("u64 __probe_ip", system="uprobes"),
    **{name: Format("u64 ip", system="ftrace")
       for name in ("function", "funcgraph_entry", "funcgraph_exit", "print", "kernel_stack")},
}


def counted(row):
    return {kind: n for kind, n in row["tracing"]["events"].items() if n}


def column(text, heading, table=0):
    """The first row's cell under a right-aligned heading."""
    lines = text.splitlines()
    at = [i for i, line in enumerate(lines) if line.startswith("VM")][table]
    return lines[at + 1][:lines[at].index(heading) + len(heading)].split("  ")[-1].strip()


class Built(BuiltHostCase):
    def setUp(self):
        self.begin({**kernel.X86, **EVENTS})

    def costs(self, **costs):
        return overhead(self.folder(), **(costs or COSTS))

    def test_each_event_costs_what_its_kind_does(self):
        self.vcpu.enter(0).exit(10**6)
        for name in ("sys_enter", "sys_enter_ioctl", *["any_name"] * 2, *["on_return"] * 3,
                     *["function"] * 4, *["funcgraph_entry"] * 3, *["funcgraph_exit"] * 2, "print"):
            self.vcpu.log(2 * 10**6, name)
        self.host.add(2 * 10**6, 1, HOG, "function")
        self.vcpu.enter(5 * 10**6).exit(10**7)

        vcpu, = self.rows("vcpus", self.costs())
        self.assertEqual(pick(vcpu["tracing"], "ns", "high_ns", "share", "complete"),
                         (1_543_215, 3_086_430, 0.154322, True))
        exits, = self.rows("exits", self.costs())
        self.assertEqual(pick(exits["tracing"], "ns", "low_ns", "share"), (1_543_212, 771_606, 0.385803))
        text = vmshark("vcpus", self.costs(), self.write()).stdout
        self.assertEqual([column(text, "tracing", table) for table in (0, 1)], ["15.4%", "1.54 ms"])
        self.assertEqual(column(vmshark("exits", self.costs(), self.write()).stdout, "tracing"), "38.6%")

    def test_events_of_all_buffers_count(self):
        self.host.buffer_of_system["ftrace"] = "second"
        self.vcpu.enter(0).exit(100).log(150, "function").enter(200)
        self.assertEqual(counted(self.rows("exits", self.costs())[0]), dict(tracepoint=1, function=1))

    def test_an_exit_holds_its_own_events_even_past_the_range(self):
        self.vcpu.enter(100).exit(200, kernel.VMX_IO).leave(210, HOG).arrive(500, HOG)
        self.vcpu.log(510, "print").enter(600).log(650, "function").exit(700).enter(710)
        self.vcpu.exit(800, kernel.VMX_HLT).log(810, "print")
        self.assertEqual({row["reason"]: row["tracing"] and counted(row)
                          for row in self.rows("exits", self.costs())},
                         {"IO_INSTRUCTION": dict(tracepoint=2, marker=1),
                          "EXTERNAL_INTERRUPT": dict(tracepoint=1), "HLT": None})
        self.assertEqual([counted(row) for row in self.rows("exits", self.costs(), *between(200, 210))],
                         [dict(tracepoint=2, marker=1)])
        self.assertEqual(counted(self.rows("vcpus", self.costs(), *between(200, 210))[0]),
                         dict(tracepoint=2))

    def test_events_without_a_cost_make_it_a_lower_bound(self):
        self.vcpu.enter(0).exit(100).log(110, "kernel_stack").log(120, "in_qemu")
        self.vcpu.log(130, "function").enter(200)
        row, = self.rows("exits", self.costs(tracepoint=10))
        self.assertEqual(pick(row["tracing"], "ns", "complete"), (10, False))
        self.assertEqual(counted(row), dict(tracepoint=1, function=1, other=2))
        result = vmshark("exits", self.costs(tracepoint=10), self.write())
        self.assertEqual(column(result.stdout, "tracing"), "> 10.0%")
        self.assertIn('"function", of which the vCPUs wrote 1', result.stderr)
        self.assertIn('"other", of which the vCPUs wrote 2', result.stderr)

    def test_no_cost_at_all_is_unknown_and_not_zero(self):
        self.vcpu.enter(0).exit(100).enter(200)
        row, = self.rows("vcpus", self.costs(marker=5))
        self.assertEqual(pick(row["tracing"], "ns", "share"), (None, None))
        self.assertEqual(column(vmshark("vcpus", self.costs(marker=5), self.write()).stdout, "tracing"), "-")

    def test_lost_events_make_it_a_lower_bound(self):
        self.vcpu.enter(0).exit(100).enter(200)
        self.host.lose_events(0)
        self.vcpu.exit(900).enter(1000)
        for options, expected in (((), (5, False)), (between(0, 150), (2, True))):
            row, = self.rows("vcpus", self.costs(), *options)
            self.assertEqual(pick(row["tracing"], "ns", "complete"), expected)

    def test_ticks_have_no_share(self):
        self.vcpu.enter(0).exit(100).enter(600)
        self.host.options[0] = (clock_cases.TRACECLOCK, b"[x86-tsc]\n\0")
        path = self.write()
        replace_bytes(path, pack("Q", 7) + b"[local]\0\0", pack("Q", 9) + b"[x86-tsc]")
        self.assertEqual(pick(rows("vcpus", path, self.costs())[0]["tracing"], "ns", "share"), (3, None))
        self.assertIn("tracing needs --tsc-khz", vmshark("vcpus", self.costs(), path).stderr)
        row, = rows("vcpus", path, self.costs(), "--tsc-khz=2000000")
        self.assertEqual(row["tracing"]["share"], 0.01)

    def test_a_nested_host_has_no_estimate(self):
        middle = Trace(trace_id=clock_cases.HOST_ID + 1, n_cpus=1)
        middle.task(700, "CPU 0/KVM").enter(110).exit(120).enter(130)
        self.host.add_guest("middle", middle, [VCPU], [clock_cases.Sample(0, 0)])
        self.vcpu.enter(100).exit(200).enter(300)
        path = self.write()
        middle.write(path.with_name("trace-middle.dat"))
        self.assertEqual({row["host_tid"]: row["tracing"] and row["tracing"]["ns"]
                          for row in rows("vcpus", path, self.costs())}, {VCPU: 3, 700: None})


class Recorded(TestCase):
    def test_counts_are_those_of_trace_cmd(self):
        start, end = 46 * 10**9, 47 * 10**9
        written = Counter(record.pid for record in trace_cmd.report(SAMPLE / "trace.dat")
                          if start <= record.ts <= end)
        vcpus = rows("vcpus", SAMPLE, overhead(self.folder(), tracepoint=250), *between(start, end))
        self.assert_same_rows([(counted(row), row["tracing"]["ns"]) for row in vcpus],
                              [(dict(tracepoint=written[tid]), 250 * written[tid])
                               for tid in (168, 169, 217, 218)])

    def test_measured_figures_stay(self):
        for command in ("vcpus", "exits"):
            both = report(command, SAMPLE, overhead(self.folder(), tracepoint=250))
            for row in both[command]:
                del row["tracing"]
            self.assertEqual(both, report(command, SAMPLE))

    def test_a_guest_without_its_host(self):
        for command in ("vcpus", "exits"):
            self.assertIn("Only the host's trace shows vCPUs", vmshark(
                command, SAMPLE / "trace-guest1.dat", "--no-peers", overhead(self.folder())).stdout)

    def test_another_kernel_is_pointed_out(self):
        for release, expected in (("6.1.0-60-amd64", False), ("6.1.0-6", True)):
            said = vmshark("vcpus", SAMPLE, overhead(self.folder(), release, tracepoint=1)).stderr
            self.assertEqual(f"measured on Linux {release}, but" in said, expected, said)


class Generated(TestCase):
    def test_exits_in_every_grouping(self):
        session = self.generate("--host-cpus=3", "--seconds=0.05", "--truth-files")
        costs = overhead(self.folder(), tracepoint=1)
        threads = grouped(trace_cmd.report(session.host), lambda record: record.pid)
        expected = Counter()
        for vcpu in Truth(session).vcpus:
            times = [record.ts for record in threads[vcpu.tid]]
            for stretch in filter(lambda each: each.complete, vcpu.stretches):
                expected[vcpu.guest, vcpu.number, stretch.reason] += (
                    bisect_left(times, stretch.end) - bisect_left(times, stretch.start))

        for grouping in ("vcpu", "vcpu,detail", "vcpu,task", "vcpu,detail,task,function"):
            got = Counter()
            for row in rows("exits", session.folder, costs, "--by", grouping):
                if row["timed"]:
                    self.assertGreaterEqual(row["tracing"]["ns"], row["timed"])
                    got[pick(row, "guest", "vcpu", "reason")] += row["tracing"]["ns"]
            self.assert_same_rows(sorted(got.items()), sorted(expected.items()))
        for row in rows("exits", session.folder, costs):
            self.assertEqual(row["tracing"]["ns"],
                             sum(n for (guest, _, reason), n in expected.items()
                                 if (guest, reason) == pick(row, "guest", "reason")))
