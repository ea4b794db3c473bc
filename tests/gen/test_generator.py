# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks vmshark-gen against trace-cmd's reading of its files, and against the intended shape."""

from __future__ import annotations

import bisect
import csv
import json
import os
import re
import statistics
import subprocess
import tempfile
import unittest
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

GENERATOR = Path(os.environ.get("VMSHARK_BUILD", "build")) / "bin" / "vmshark-gen"
EVENT_LINE = re.compile(r"-(\d+) +\[(\d+)\](?:[ -]\S+)? +(\d+)\.(\d{9}): (\w+): +(.*)")
FIELD = re.compile(r"(\w+)=(\S+)")
RUNNABLE = (0, 256)
VMX_HALT = 12
QUEUED = ("preempted", "waiting")


class Event(NamedTuple):
    time: int
    cpu: int
    pid: int
    name: str
    text: str

    def fields(self) -> dict[str, int]:
        pairs = FIELD.findall(self.text)
        return {key: int(value) for key, value in pairs if value.isdigit()}


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=60).stdout


class Session:
    def __init__(self, case: unittest.TestCase, options: str = "", seconds: float = 0.03) -> None:
        scratch = tempfile.TemporaryDirectory()
        case.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        run(GENERATOR, "--truth-files", f"--seconds={seconds}", *options.split(), self.folder)
        self.truth = json.loads((self.folder / "truth.json").read_text())

    def report(self, file: str = "trace.dat", *options: str) -> str:
        return run("trace-cmd", "report", "-t", *options, "-i", self.folder / file)

    def events(self, file: str = "trace.dat", *options: str) -> list[Event]:
        rows = EVENT_LINE.findall(self.report(file, "-R", *options))
        return [
            Event(int(seconds + ns), int(cpu), int(pid), name, text)
            for pid, cpu, seconds, ns, name, text in rows
        ]

    def table(self, name: str) -> list[dict[str, str]]:
        with open(self.folder / f"truth-{name}.tsv", newline="") as file:
            return list(csv.DictReader(file, delimiter="\t"))

    def guest_times(self, name: str, column: str = "true_ns") -> list[int]:
        return sorted(int(row[column]) for row in self.table(name))

    def clock_errors(self, name: str) -> list[int]:
        """How far from the truth trace-cmd puts each event of a guest."""
        pairs = zip(self.events(f"trace-{name}.dat"), self.guest_times(name), strict=True)
        return [event.time - true for event, true in pairs]


class Replay:
    """Derives the vCPU states from the host's events alone, and asserts that those are possible."""

    def __init__(self, events: list[Event], tids: list[int]) -> None:
        self.state = dict.fromkeys(tids, "unknown")
        self.queue: dict[int, int] = {}
        self.halted: dict[int, bool] = {}
        self.holder: dict[int, int] = {}
        self.ns: Counter[tuple[int, str]] = Counter()
        self.ns_by: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
        for event in events:
            self.holder.setdefault(event.cpu, event.pid)
        for event, following in zip(events, events[1:]):
            assert event.time < following.time, event
            self.apply(event)
            self.charge(following.time - event.time)

    def change(self, tid: int, allowed: tuple[str, ...], state: str) -> None:
        if tid in self.state:
            assert self.state[tid] in (*allowed, "unknown"), (tid, self.state[tid], state)
            self.state[tid] = state

    def switch(self, event: Event) -> None:
        fields = event.fields()
        assert fields["prev_pid"] == event.pid, event
        asleep = "idle" if self.halted.get(event.pid) else "blocked"
        runnable = fields["prev_state"] in RUNNABLE
        self.change(event.pid, ("hypervisor",), "preempted" if runnable else asleep)
        self.queue[event.pid] = event.cpu
        following = fields["next_pid"]
        assert not following or self.queue[following] == event.cpu, event
        self.change(following, QUEUED, "hypervisor")
        self.holder[event.cpu] = following

    def apply(self, event: Event) -> None:
        assert self.holder[event.cpu] == event.pid, event
        assert self.state.get(event.pid) != "guest" or event.name == "kvm_exit", event
        if event.name == "kvm_entry":
            self.change(event.pid, ("hypervisor",), "guest")
        elif event.name == "kvm_exit":
            self.change(event.pid, ("guest",), "hypervisor")
            self.halted[event.pid] = event.fields()["exit_reason"] == VMX_HALT
        elif event.name == "sched_switch":
            self.switch(event)
        elif event.name == "sched_wakeup":
            fields = event.fields()
            self.change(fields["pid"], ("idle", "blocked"), "waiting")
            self.queue[fields["pid"]] = fields["target_cpu"]
        elif event.name == "sched_migrate_task":
            self.queue[event.fields()["pid"]] = event.fields()["dest_cpu"]

    def charge(self, ns: int) -> None:
        for tid, state in self.state.items():
            self.ns[tid, state] += ns
            if state in QUEUED:
                self.ns_by[tid, state][str(self.holder[self.queue[tid]])] += ns


class FilesTest(unittest.TestCase):
    def test_trace_cmd_reads_every_format(self) -> None:
        plain = [event[:4] for event in Session(self).events()]
        for options in (
            "--version 7",
            "--compression zstd",
            "--big-endian",
            "--long 4",
            "--compression zstd --big-endian --long 4 --page-size 8192",
            "--instance",
            "--instance --compression zstd",
            "--tsc-khz 2400000",
        ):
            with self.subTest(options):
                session = Session(self, options)
                self.assertEqual([event[:4] for event in session.events()], plain)
                self.assertLess(max(abs(error) for error in session.clock_errors("vm1")), 20)

    def test_counts(self) -> None:
        session = Session(self, "--no-sched --isa svm --nested --sparse-vcpu-ids --vcpus 3")
        for file in session.truth["files"]:
            found = Counter(event.cpu for event in session.events(file["file"]))
            self.assertEqual(found, Counter(dict(enumerate(file["events_per_cpu"]))))
            self.assertEqual(found.total(), file["events"])
        text = session.report("trace.dat", "-N")
        self.assertNotIn("sched_", text)
        self.assertEqual([vcpu["vcpu_id"] for vcpu in session.truth["vcpus"]], [0, 1, 8] * 2)
        for vcpu in session.truth["vcpus"]:
            pattern = rf"-{vcpu['host_tid']} .* vcpu {vcpu['vcpu_id']} reason (\w+)"
            self.assertEqual(Counter(re.findall(pattern, text)), vcpu["exits_by_reason"])

    def test_lost_events_are_gone_and_flagged(self) -> None:
        whole = set(Session(self, seconds=0.1).events())
        session = Session(self, "--lost 2", seconds=0.1)
        host = session.truth["files"][0]
        self.assertEqual(len(whole - set(session.events())), host["lost_events"])
        marks = re.findall(r"CPU:(\d+) \[(\d*) ?EVENTS DROPPED", session.report())
        expected = [
            (str(loss["cpu"]), str(loss["events"]) if loss["counted"] else "")
            for loss in host["losses"]
        ]
        self.assertEqual(marks, expected)

    def test_seed_decides_the_files(self) -> None:
        first, again, other = (
            (Session(self, f"--seed {seed}").folder / "trace-vm0.dat").read_bytes()
            for seed in (5, 5, 6)
        )
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)

    def test_events_sets_the_size(self) -> None:
        files = Session(self, "--events 20000").truth["files"]
        self.assertAlmostEqual(sum(file["events"] for file in files), 20000, delta=50)

    def test_one_busy_cpu(self) -> None:
        events = Session(self, "--busy-cpus 1 --guests 1 --vcpus 1", seconds=2).events()
        counts = Counter(event.cpu for event in events)
        self.assertGreater(counts[0] / len(events), 0.99)
        self.assertGreater(len(counts), 2)

    def test_function_calls_have_names(self) -> None:
        session = Session(self, "--functions 4 --symbols 5000", seconds=0.01)
        counts = Counter(event.name for event in session.events())
        others = counts.total() - counts["function"] - counts["kvm_exit"]
        self.assertEqual(counts["function"], 4 * others)
        named = re.findall(r"function: +(\w+_\d+) <-- \w+_\d+$", session.report("trace.dat", "-N"), re.M)
        self.assertEqual(len(named), counts["function"])
        self.assertGreater(len(set(named)), 500)
        Replay(session.events(), [vcpu["host_tid"] for vcpu in session.truth["vcpus"]])


class ClockTest(unittest.TestCase):
    def test_number_of_samples(self) -> None:
        session = Session(self, "--samples 777")
        options = run("trace-cmd", "dump", "--options", "-i", session.folder / "trace-vm0.dat")
        self.assertEqual(re.findall(r"(\d+) \[samples count", options), ["777", "777"])
        self.assertLess(max(abs(error) for error in session.clock_errors("vm0")), 20)

    def test_sample_noise(self) -> None:
        errors = Session(self, "--bias-ns 20000 --jitter-ns 300 --sample-ms 1").clock_errors("vm0")
        self.assertAlmostEqual(statistics.mean(errors), 20000, delta=200)
        self.assertAlmostEqual(statistics.stdev(errors), 250, delta=100)

    def test_rates(self) -> None:
        for options, rate in (("--drift-ppm 500", 1 - 500e-6), ("--scale 1.25", 1.25 * 2.5)):
            session = Session(self, f"{options} --wander-ns 0")
            true, stored = session.guest_times("vm0"), session.guest_times("vm0", "stored")
            self.assertAlmostEqual((stored[-1] - stored[0]) / (true[-1] - true[0]), rate, places=6)

    def test_unsynchronised_guest_keeps_its_stored_times(self) -> None:
        session = Session(self, "--no-sync")
        times = [event.time for event in session.events("trace-vm0.dat")]
        self.assertEqual(times, session.guest_times("vm0", "stored"))

    def test_inner_guest_is_corrected_to_the_outer_clock(self) -> None:
        session = Session(self, "--nested --wander-ns 0")
        slope, outer_offset = statistics.linear_regression(
            session.guest_times("vm0"), session.guest_times("vm0", "stored")
        )
        pairs = zip(session.events("trace-inner.dat"), session.guest_times("inner"), strict=True)
        for event, true in pairs:
            self.assertAlmostEqual(event.time, outer_offset + slope * true, delta=5)


class StatesTest(unittest.TestCase):
    def test_host_events_give_the_true_states(self) -> None:
        for cpus in (1, 3, 8):
            with self.subTest(cpus=cpus):
                session = Session(self, f"--host-cpus {cpus}", seconds=0.2)
                vcpus = session.truth["vcpus"]
                replay = Replay(session.events(), [vcpu["host_tid"] for vcpu in vcpus])
                listed: Counter[tuple[str, int, str]] = Counter()
                for row in session.table("states"):
                    ns = int(row["end"]) - int(row["start"])
                    listed[row["guest"], int(row["vcpu"]), row["state"]] += ns
                for vcpu in vcpus:
                    tid = vcpu["host_tid"]
                    for state in ("guest", "hypervisor", "idle", "blocked", "unknown", *QUEUED):
                        ns = vcpu[f"{state}_ns"]
                        self.assertEqual(replay.ns[tid, state], ns, state)
                        self.assertEqual(listed[vcpu["guest"], vcpu["vcpu"], state], ns, state)
                    for state in QUEUED:
                        self.assertEqual(replay.ns_by[tid, state], vcpu[f"{state}_by"])

    def test_default_shape(self) -> None:
        session = Session(self, "--guests 1 --vcpus 1", seconds=2)
        vcpu = session.truth["vcpus"][0]
        self.assertAlmostEqual(vcpu["exits"] / 2, 8000, delta=500)
        self.assertAlmostEqual(vcpu["exits_by_reason"]["HLT"] / vcpu["exits"], 1 / 9, delta=0.01)
        self.assertGreater(len(vcpu["host_cpus"]), 1)
        self.assertTrue(12 <= session.truth["files"][1]["drift_ppm"] <= 30)

        rows = [row for row in session.table("states") if row["state"] == "guest"][:-1]
        starts, ends = ([int(row[column]) for row in rows] for column in ("start", "end"))
        runs = [end - start for start, end in zip(starts, ends)]
        self.assertTrue(2000 <= min(runs) and max(runs) <= 300_100)
        self.assertAlmostEqual(statistics.median(runs), (2000 * 300_000) ** 0.5, delta=2000)

        times = [time for time in session.guest_times("vm0") if time < ends[-1]]
        self.assertAlmostEqual(len(times) / len(runs), 3, delta=0.1)
        for time in times:
            index = bisect.bisect(starts, time) - 1
            self.assertTrue(starts[index] + 500 <= time <= ends[index] - 400)


if __name__ == "__main__":
    unittest.main()
