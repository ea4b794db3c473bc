# SPDX-License-Identifier: LGPL-2.1-or-later
"""The listing's short cuts change nothing: skipping to --from, and copying recurring text."""
import random
import re

from support import kernel_formats as kernel
from support.analysis import seconds
from support.harness import VMSHARK, TestCase, events, machines, run, vmshark
from support.trace_builder import Trace

SECOND = 10**9


def bytes_read(*args):
    """By a vmshark command; a shell's count takes in its children once they have ended."""
    text = run("sh", "-c", '"$@" >/dev/null; cat /proc/$$/io', "sh", VMSHARK, *args).stdout
    return int(re.search(r"rchar: (\d+)", text)[1])


class Ranges(TestCase):
    def assert_ranges_agree(self, path, *options, starts=None):
        listing = events(*options, path)
        draw = random.Random(1)
        for start in starts or [draw.choice(listing)["ts"] for _ in range(4)]:
            end = start + draw.choice((0, 1000, 3_000_000))
            self.assert_same_rows(
                events(*options, "--from", seconds(start), "--to", seconds(end), path),
                [event for event in listing if start <= event["ts"] <= end])

    def test_a_range_is_a_part_of_the_whole(self):
        for shape in ((), ("--compression=zstd", "--tsc-khz=2400000"),
                      # Samples so wrong that the corrected time falls by many blocks.
                      ("--outlier-rate=0.2", "--outlier-ns=90000000", "--sample-ms=10")):
            with self.subTest(shape):
                session = self.generate("--events=150000", "--guests=1", "--host-cpus=2", *shape)
                self.assert_ranges_agree(session.folder, "--clock=recorded")

    def test_most_of_the_file_is_not_read(self):
        session = self.generate("--events=1000000", "--guests=1", "--host-cpus=2")
        host = machines(session.folder)[0]
        middle = (host["first_ts"] + host["last_ts"]) // 2
        size = sum(path.stat().st_size for path in session.paths)
        self.assertGreater(bytes_read("events", "--clock=recorded", session.folder), size)
        self.assertLess(bytes_read("events", "--clock=recorded", "--from", seconds(middle),
                                   "--to", seconds(middle + 1000), session.folder), size / 3)

    def long_trace(self):
        trace = Trace(n_cpus=1)
        task = trace.task(7, "first")
        task.arrive(SECOND)
        del trace.names[7]
        return trace, task

    def test_a_name_from_before_the_range(self):
        trace, task = self.long_trace()
        for step in range(1, 40000):
            task.enter(SECOND + 100 * step)
        listing = events("--clock=recorded", "--from=1.0035", trace.write(self.folder() / "a.dat"))
        self.assertEqual((len(listing), {event["task"] for event in listing}), (5000, {"first"}))

    def test_a_clock_that_leaps_back(self):
        """Times never fall, so what follows the leap waits at the latest time so far."""
        trace, task = self.long_trace()
        for step in range(1, 30000):
            task.enter(SECOND + 100 * step)
        trace.lose_events(0)
        for step in range(25000, 90000):
            task.enter(SECOND + 100 * step + 1)
        self.assert_ranges_agree(trace.write(self.folder() / "a.dat"),
                                 starts=[SECOND + late for late in (2800000, 2999900, 3000001, 6000001)])


class RecurringText(TestCase):
    def test_times_of_any_length(self):
        times = [5, 17, SECOND - 1, SECOND, SECOND + 7, 2 * SECOND - 1, 10 * SECOND, 10 * SECOND + 1]
        trace = Trace()
        for time in times:
            trace.task(7, "vcpu").enter(time)
        path = trace.write(self.folder() / "a.dat")
        self.assertEqual([event["ts"] for event in events(path)], times)
        self.assertEqual(re.findall(r"(\S+): kvm_entry", vmshark("events", path).stdout),
                         [seconds(time) for time in times])

    def test_more_distinct_records_than_are_remembered(self):
        draw = random.Random(2)
        addresses = [draw.randrange(1, 150000) for _ in range(250000)]
        trace = Trace(n_cpus=1)
        task = trace.task(7, "vcpu")
        for step, address in enumerate(addresses):
            task.exit(SECOND + step, kernel.VMX_INTERRUPT, guest_rip=address)
        text = vmshark("events", trace.write(self.folder() / "a.dat")).stdout
        self.assert_same_rows([int(rip, 16) for rip in re.findall(r"rip (\S+)", text)], addresses)

    def test_functions_are_indented_as_by_trace_cmd(self):
        host = self.generate("--functions=5", "--symbols=2000").host
        pattern = re.compile(r"\[(\d+)\].* (\d+\.\d+): function: (.*)")

        def calls(text):
            found = [match.groups() for match in map(pattern.search, text.splitlines()) if match]
            margin = min(len(info) - len(info.lstrip()) for _, _, info in found)
            return sorted((cpu, time, info[margin:]) for cpu, time, info in found)

        expected = calls(run("trace-cmd", "report", "-t", host).stdout)
        self.assertTrue(any(info.startswith("      ") for _, _, info in expected))
        self.assert_same_rows(calls(vmshark("events", "--no-peers", host).stdout), expected)


class Headers(TestCase):
    def test_headers_alone(self):
        session = self.generate("--events=400000")
        listed = machines("--headers", session.folder)
        self.assertEqual([(row["name"], row["role"], row["events"], row["lost_events"]) for row in listed],
                         [("host", "host", None, None), ("vm0", "guest", None, None),
                          ("vm1", "guest", None, None)])
        self.assertEqual([[vcpu["host_tid"] for vcpu in row["vcpus"]] for row in listed],
                         [[vcpu["host_tid"] for vcpu in row["vcpus"]] for row in machines(session.folder)])
        self.assertNotRegex(vmshark("info", "--headers", session.folder).stdout, r"  (events|sync) ")
        self.assertLess(bytes_read("info", "--headers", session.folder), session.host.stat().st_size / 10)

    def test_a_role_that_only_events_tell_is_unknown(self):
        session = self.generate("--no-sync", "--guests=1")
        self.assertEqual([row["role"] for row in machines("--headers", session.folder)], [None, None])
