# SPDX-License-Identifier: LGPL-2.1-or-later
"""Damage costs only the part that it touches, is named, and never crashes or hangs the command."""
import os
import random
import shutil
import struct
from collections import Counter

from support import analysis, clock_cases, corpus, kernel_formats, truth
from support.container import BUFFER, PAGE, SECTION_HEADER, Container, patch
from support.harness import (DONE, FAILED, FLAWED, USAGE, VMSHARK, TestCase, events, grouped, machines, names,
                             replace_bytes, run, vmshark)
from support.trace_builder import Trace

ROUNDS = 40
HANG_S = 20
SHAPES = (("--version=6", "--instance"), ("--version=7", "--big-endian", "--long=4"),
          ("--compression=zstd",), ("--compression=zlib", "--instance"))


def truncated(rng, content):
    return content[:rng.randrange(len(content))]


def flipped(rng, content):
    """Favours the ends, where headers and options lie, and skips the zeros that pad pages."""
    damaged = bytearray(content)
    used = [at for at in range(4, len(content)) if any(content[at - 4:at + 1])]
    places = rng.choice((used[:64], used[:12000], used[-600:], used))
    for at in rng.choices(places, k=rng.randint(1, 12)):
        damaged[at] = rng.choice((0, 0x7f, 0xff, damaged[at] ^ 1 << rng.randrange(8)))
    return damaged


class Damage(TestCase):
    def test_truncations_and_flips(self):
        for shape in SHAPES:
            session = self.generate("--seconds=0.004", "--guests=1", "--lost=1", *shape)
            for seed in range(ROUNDS):
                rng = random.Random(f"{shape} {seed}")
                path = rng.choice(session.paths)
                whole = path.read_bytes()
                path.write_bytes(rng.choice((truncated, flipped, flipped))(rng, whole))
                with self.subTest(shape=shape, seed=seed):
                    # Damage to a trace id can make two sessions of one, which is wrong usage.
                    for command in (("info", "--verbose"), ("events",)):
                        run(VMSHARK, *command, session.folder, timeout=HANG_S,
                            statuses=(DONE, FAILED, USAGE, FLAWED))
                path.write_bytes(whole)

    def test_file_cut_short_keeps_its_other_cpus(self):
        session = self.generate()
        os.truncate(session.host, session.host.stat().st_size - 6000)
        cpus = [event["cpu"] for event in events("--no-peers", session.host, status=FLAWED)]
        *whole, cut = session.machines["host"]["events_per_cpu"]
        self.assertEqual([cpus.count(cpu) for cpu in range(len(whole))], whole)
        self.assertIn(cpus.count(len(whole)), range(1, cut))
        self.assertRegex(vmshark("info", session.folder, status=FLAWED).stderr, "trace.dat.*cut short")

    def test_unreadable_guest_leaves_the_rest(self):
        session = self.generate()
        os.truncate(session.guests[0], 100)
        self.assertEqual({event["machine"] for event in events(session.folder, status=FLAWED)},
                         {"host", "vm1"})
        self.assertIn("trace-vm0.dat", vmshark("info", session.guests[0], status=FAILED).stderr)


def lanes(path, status=DONE):
    """Each CPU's events."""
    listed = grouped(events("--no-peers", "--clock=raw", path, status=status), lambda event: event["cpu"])
    return {cpu: [(event["ts"], event["pid"], event["event"]) for event in own] for cpu, own in listed.items()}


class Salvage(TestCase):
    def begin(self, *options):
        self.session = self.generate("--guests=1", "--host-cpus=3", *options)
        self.take(self.session.host)

    def take(self, path):
        self.path, self.file, self.whole = path, Container(path.read_bytes()), lanes(path)

    def assert_costs(self, lost, message):
        """`lost` is a slice of events for some CPUs. Restores the file."""
        expected = {cpu: list(own) for cpu, own in self.whole.items()}
        for cpu, part in lost.items():
            del expected[cpu][part]
        got = lanes(self.path, FLAWED)
        self.assertEqual({cpu: len(own) for cpu, own in got.items()},
                         {cpu: len(own) for cpu, own in expected.items() if own})
        for cpu, own in got.items():
            self.assert_same_rows(own, expected[cpu])
        self.assertRegex(vmshark("info", "--no-peers", self.path, status=FLAWED).stderr,
                         f"{self.path}: .*{message}")
        self.path.write_bytes(self.file.content)

    def pages(self, cpu, first, end):
        return slice(*(self.file.count_events(cpu.offset, cpu.offset + page * PAGE) for page in (first, end)))


class Pages(Salvage):
    def test_corrupt_page(self):
        self.begin()
        cpu = self.file.cpus[1]
        for page, data in ((2, bytes(PAGE)), (3, b"\xff" * PAGE), (0, random.Random(1).randbytes(PAGE))):
            with self.subTest(page):
                at = cpu.offset + page * PAGE
                patch(self.path, at, data)
                self.assert_costs({1: self.pages(cpu, page, page + 1)}, f"CPU 1: the page at offset {at} is corrupt")

    def test_corrupt_timestamp(self):
        """At each end of the CPU's data, and of a block of 16 pages."""
        self.begin("--seconds=0.1")
        cpu = max(self.file.cpus, key=lambda cpu: cpu.size)
        last = cpu.size // PAGE - 1
        self.assertGreater(last, 18)
        for page in (0, 5, 15, 16, last):
            at = cpu.offset + page * PAGE
            time, = self.file.unpack("Q", at)
            # Nothing follows the last page or precedes the first, to show a modest error.
            wrong = [0, 0x1234_5678_9abc_def0] + [time + 10**9] * (page != last) + [time - 10**9] * (page != 0)
            for value in wrong:
                with self.subTest(page=page, error=value - time):
                    patch(self.path, at, struct.pack("<Q", value))
                    self.assert_costs({cpu.id: self.pages(cpu, page, page + 1)},
                                      f"CPU {cpu.id}: the page at offset {at} has a corrupt timestamp")

    def test_clock_that_steps_back_for_good_loses_nothing(self):
        """On a CPU as steady as this, a corrupt time would show by running ahead."""
        trace, rng = Trace(n_cpus=1), random.Random(1)
        vcpu = trace.task(500, "CPU 0/KVM", 0)
        for time in range(10**9, 10**9 + 4 * 10**8, 10**5):
            vcpu.enter(time + rng.randrange(4 * 10**4))
            vcpu.exit(time + 5 * 10**4, kernel_formats.VMX_IO)
        self.take(trace.write(self.folder() / "trace.dat"))
        cpu, = self.file.cpus
        starts = range(cpu.offset, cpu.offset + cpu.size, PAGE)
        times = [self.file.unpack("Q", at)[0] for at in starts]
        whole = self.whole[cpu.id]
        for page in (5, 15, 16, 17, 30):
            first = self.pages(cpu, page, page).start
            for n_overlapping in 0.5, 1.5, 2, 4:
                step = int((times[page] - times[page - 1]) * n_overlapping)
                with self.subTest(page=page, step=step):
                    for at, time in zip(starts[page:], times[page:]):
                        patch(self.path, at, struct.pack("<Q", time - step))
                    raised = [(max(ts - step, whole[first - 1][0]), *rest) for ts, *rest in whole[first:]]
                    self.assert_same_rows(lanes(self.path)[cpu.id], whole[:first] + raised)
                self.path.write_bytes(self.file.content)

    def test_corrupt_deltas_are_no_step_of_the_clock(self):
        self.begin("--seconds=0.3")
        cpu = max(self.file.cpus, key=lambda cpu: cpu.size)
        page = cpu.offset + 20 * PAGE
        for n_deltas in 1, 3, 9:
            at = page + 16
            for _ in range(n_deltas):
                header, = self.file.unpack("I", at)
                patch(self.path, at, struct.pack("<I", header | 1 << 31))
                at += 4 + 4 * (header & 31)
            self.assert_costs({cpu.id: self.pages(cpu, 20, 21)}, f"the page at offset {page} has a corrupt timestamp")

    def test_several_wrong_pages_are_no_step_of_the_clock(self):
        self.begin("--seconds=0.3")
        cpu = max(self.file.cpus, key=lambda cpu: cpu.size)
        for first, errors in ((0, [2**40] * 2), (cpu.size // PAGE - 2, [-10**9] * 2), (20, [10**8, 2 * 10**8, 3 * 10**8])):
            with self.subTest(first):
                for at, error in zip(range(cpu.offset + first * PAGE, cpu.offset + cpu.size, PAGE), errors):
                    patch(self.path, at, struct.pack("<Q", self.file.unpack("Q", at)[0] + error))
                self.assert_costs({cpu.id: self.pages(cpu, first, first + len(errors))}, "corrupt timestamp")

    def test_garbage_in_a_page_moves_no_other(self):
        self.begin("--seconds=0.3")
        cpu = max(self.file.cpus, key=lambda cpu: cpu.size)
        for seed in range(14):
            rng = random.Random(seed)
            page = rng.randrange(6, cpu.size // PAGE - 6)
            garbage = rng.randbytes(512) if seed % 2 else (b"Some text from another file. " * 20)[seed:seed + 512]
            with self.subTest(seed):
                patch(self.path, cpu.offset + page * PAGE + 512 * rng.randrange(1, 7), garbage)
                later = self.whole[cpu.id][self.pages(cpu, page, page + 2).stop:]
                self.assert_same_rows(lanes(self.path, FLAWED)[cpu.id][-len(later):], later)
            self.path.write_bytes(self.file.content)

    def test_corrupt_end_of_the_options_costs_nothing(self):
        self.begin("--version=6")
        at = self.file.content.index(b"flyrecord\0") - 2
        patch(self.path, at, b"\x08\0")
        copies = self.folder()
        vmshark("attach", "--clock=raw", self.session.folder, "-o", copies, status=FLAWED)
        self.assertEqual(lanes(copies / self.path.name), self.whole)
        self.assert_costs({}, f"the end of the options at offset {at} is corrupt")

    def test_killed_recorder_of_version_6(self):
        self.begin()
        cpu = self.file.cpus[1]
        patch(self.path, cpu.at, bytes(32))
        os.truncate(self.path, cpu.offset + 2 * PAGE)
        self.assert_costs({1: slice(self.pages(cpu, 0, 2).stop, None), 2: slice(None)},
                          f"CPU 1: the recorder stopped .* offset {cpu.offset}")


class Chunks(Salvage):
    def test_bad_chunk_spares_the_later_ones(self):
        self.begin("--seconds=0.1", "--version=7")
        plain = self.file
        twin = max(plain.cpus, key=lambda cpu: cpu.size)
        second = self.pages(twin, 10, 20)
        for compression in ("zstd", "zlib"):
            self.begin("--seconds=0.1", f"--compression={compression}")
            _, chunk, _, *_ = self.file.chunks(self.file.cpus[twin.id])
            for at, data in ((0, bytes(8)), (0, b"\xff" * 8), (0, struct.pack("<I", chunk.packed - 9)),
                             (4, struct.pack("<I", PAGE)), (8, bytes(chunk.packed)), (13, b"\xff" * 99)):
                with self.subTest(compression, at=at, data=data[:8]):
                    patch(self.path, chunk.at + at, data)
                    self.assert_costs({twin.id: second}, f"CPU {twin.id}: .* offset ({chunk.at}|{chunk.at + 8})")

    def test_chunk_with_more_than_one_frame(self):
        """zstd would pass over the skippable frame. trace-cmd never writes one."""
        self.begin("--seconds=0.02", "--compression=zstd")
        cpu = self.file.cpus[0]
        last = self.file.chunks(cpu)[-1]
        frame, end = struct.pack("<II", 0x184d2a50, 0), last.at + 8 + last.packed
        self.assertEqual(self.file.content[end:end + len(frame)], bytes(len(frame)))
        patch(self.path, last.at, struct.pack("<I", last.packed + len(frame)))
        patch(self.path, end, frame)
        self.assertRegex(vmshark("info", "--no-peers", self.path, status=FLAWED).stderr,
                         f"CPU 0: .* offset {last.at + 8}: it ends before its header says")


class RealLayout(Salvage):
    """trace-cmd writes most options before the data, and the list of CPUs after it."""

    def setUp(self):
        self.folder_ = self.folder()
        shutil.copytree(corpus.SAMPLE.parent / "idle-poll", self.folder_, dirs_exist_ok=True)
        self.take(self.folder_ / "trace.dat")
        self.data, = (section for section in self.file.sections if section.id == BUFFER)

    def test_cut_after_the_data_loses_nothing(self):
        os.truncate(self.path, self.data.at + SECTION_HEADER + self.data.size)
        self.assertEqual(names(self.folder_, status=FLAWED), ["host", "guest1"])
        self.assert_costs({}, "list of CPUs .* is missing")

    def test_killed_recorder(self):
        """It has written neither the size of the data nor the link to the options after it."""
        options = next(section for section in self.file.sections if not section.id)
        last = self.file.cpus[-1]
        patch(self.path, options.at + SECTION_HEADER + options.size - 8, bytes(8))
        patch(self.path, self.data.at + 8, bytes(8))
        os.truncate(self.path, last.offset)
        self.assert_costs({last.id: slice(None)}, f"CPU {last.id} and later: the file is cut short at offset {last.offset}")

    def test_attach_refuses_what_was_found_by_searching(self):
        guest = self.folder_ / "trace-guest1.dat"
        os.truncate(guest, Container(guest.read_bytes()).cpus[-1].offset + 9000)
        self.assertIn("cut short", vmshark("attach", self.folder_, "--offset=guest1=5", "-o", self.folder() / "out", status=FAILED).stderr)


class Header(Salvage):
    def test_corrupt_option_spares_the_others(self):
        for version in ("6", "7"):
            self.begin(f"--version={version}")
            option = self.file.options[0]
            for at, data in ((0, bytes(2)), (2, b"\xff" * 4), (2, struct.pack("<I", option.size + 3)), (2, struct.pack("<I", 5))):
                with self.subTest(version, at=at, data=data):
                    patch(self.path, option.at + at, data)
                    self.assertEqual([len(m["vcpus"]) for m in machines(self.session.folder, status=FLAWED)], [0, 2])
                    self.assert_costs({}, r"options at offset \d+ are corrupt")

    def test_malformed_option(self):
        self.begin()
        guest, = self.file.options_of(clock_cases.GUEST)
        patch(self.path, guest.at + len("......vm0.") + 8, b"\xff" * 4)
        self.assert_costs({}, f"at offset {guest.at}: GUEST option lists")

    def test_corrupt_length_of_a_format(self):
        for version in ("6", "7"):
            with self.subTest(version):
                self.begin(f"--version={version}")
                patch(self.path, self.file.content.index(b"name: kvm_exit") - 8, b"\xff" * 3)
                self.assert_costs({}, "offset.* is corrupt")

    def test_malformed_format_is_as_if_not_recorded(self):
        self.begin()
        for old, new in ((b"pid_t next_pid;", b"pid_t next_pod;"), (b"pid_t next_pid;", b"pid_t next_pid[")):
            with self.subTest(new):
                replace_bytes(self.path, old, new)
                self.assertRegex(vmshark("vcpus", self.path, status=FLAWED).stderr, "sched/sched_switch.* offset")
                for row in analysis.rows("vcpus", self.path, status=FLAWED):
                    self.assertIsNone(row["preempted_ns"])
                self.assert_costs({}, "sched/sched_switch")


class Figures(Salvage):
    def check_against_truth(self, known, gap):
        """In the gap nothing may be claimed that is not so; before it, all must be known."""
        def times(start, end):
            rows = analysis.rows("vcpus", "--no-peers", self.path, *analysis.between(start, end), status=FLAWED)
            return {row["host_tid"]: Counter(analysis.state_times(row)) for row in rows}

        def true_times(vcpu, start, end):
            return truth.totals(truth.clipped(vcpu.intervals, start, end))

        vcpus = truth.Truth(self.session).vcpus
        for span in known:
            for vcpu in vcpus:
                self.assertEqual(times(*span)[vcpu.tid], true_times(vcpu, *span))
        within = times(*gap)
        for vcpu in vcpus:
            self.assertEqual(within[vcpu.tid].total(), gap[1] - gap[0])
            self.assertLessEqual((within[vcpu.tid] - true_times(vcpu, *gap)).keys(), {"unknown"})
        self.assertGreaterEqual(sum(own["unknown"] for own in within.values()), (gap[1] - gap[0]) // 2)

    def test_gap_is_unknown_and_the_rest_is_true(self):
        self.begin("--truth-files", "--seconds=0.1")
        cpu = max(self.file.cpus, key=lambda cpu: cpu.size)
        middle = cpu.size // PAGE // 2
        lost, own = self.pages(cpu, middle, middle + 3), self.whole[cpu.id]
        gap = own[lost.start - 1][0], own[lost.stop][0]
        first, last, margin = own[0][0], own[-1][0], 20 * 10**6
        longest = {command: max(row[key] for row in analysis.rows(command, "--no-peers", self.path))
                   for command, key in (("stalls", "duration_ns"), ("exits", "max_ns"))}
        patch(self.path, cpu.offset + middle * PAGE, bytes(3 * PAGE))
        self.check_against_truth([(first + margin, gap[0]), (gap[1] + margin, last - margin // 4)], gap)
        for command, key in (("stalls", "duration_ns"), ("exits", "max_ns")):
            for row in analysis.rows(command, "--no-peers", self.path, *analysis.between(*gap), status=FLAWED):
                self.assertLessEqual(row[key] or 0, longest[command])

    def test_no_stall_or_exit_is_invented_beside_a_gap(self):
        def stalls(status):
            rows = analysis.rows("stalls", "--top=1000000", "--no-peers", self.path, status=status)
            return {(row["host_tid"], row["start"]): row for row in rows}

        self.begin("--seconds=0.1")
        whole = stalls(DONE)
        n_exits = sum(event[2] == "kvm/kvm_exit" for own in self.whole.values() for event in own)
        n_cut_short = 0
        for cpu in self.file.cpus:
            for page in 1, cpu.size // PAGE // 2, cpu.size // PAGE - 2:
                with self.subTest(cpu=cpu.id, page=page):
                    patch(self.path, cpu.offset + page * PAGE, bytes(PAGE))
                    lost = self.whole[cpu.id][self.pages(cpu, page, page + 1)]
                    exits = analysis.rows("exits", "--no-peers", self.path, status=FLAWED)
                    self.assertEqual(sum(row["count"] for row in exits),
                                     n_exits - sum(event[2] == "kvm/kvm_exit" for event in lost))
                    found = stalls(FLAWED)
                    self.assertGreater(len(found), len(whole) * 0.8)
                    for key, row in found.items():
                        self.assertLessEqual(row["duration_ns"], whole[key]["duration_ns"])
                        if row["complete"]:
                            facts = "end", "duration_ns", "cause", "exit_reason", "states"
                            self.assertEqual(analysis.pick(row, *facts), analysis.pick(whole[key], *facts))
                        n_cut_short += row["end"] < whole[key]["end"]
                self.path.write_bytes(self.file.content)
        self.assertTrue(n_cut_short)

    def test_missing_cpus_are_unknown_throughout(self):
        for shape in ("--version=6", "--version=7", "--compression=zstd"):
            with self.subTest(shape):
                self.begin("--truth-files", "--seconds=0.05", shape)
                os.truncate(self.path, self.file.cpus[-1].offset)
                own = self.whole[0]
                self.check_against_truth([], (own[0][0], own[-1][0]))


class Refusals(TestCase):
    def test_each_cause_is_named(self):
        six, seven = (self.generate(f"--version={version}").host.read_bytes() for version in "67")
        option = Container(seven).options_of(BUFFER)[0]
        path = self.folder() / "trace.dat"
        for content, cause in ((b"", "the file is empty"),
                               (b"# tracer: nop\n", "this is text"),
                               (b"PERFILE2" + bytes(96), "perf.data"),
                               (b"2ELIFREP" + bytes(96), "perf.data"),
                               (bytes(5000), "not a trace-cmd recording"),
                               (six.replace(b"flyrecord\0", b"latency  \0"), "latency-format"),
                               (seven[:option.at] + b"\x16" + seven[option.at + 1:], "latency-format"),
                               (six[:10] + b"8" + six[11:], "version 8 is not supported"),
                               (seven.replace(b"none\0", b"lzma\0", 1), 'compression "lzma" is not supported'),
                               (six[:7], "cut short in its header, at offset 7"),
                               (six[:3000], "cut short in its header, at offset 3000"),
                               (six[:Container(six).cpus[0].offset], "no events can be read: CPU 0: .*cut short"),
                               (seven[:3000], "no events can be read: .*cut short at offset 3000")):
            with self.subTest(cause):
                path.write_bytes(content)
                self.assertRegex(vmshark("info", path, status=FAILED).stderr, f"{path}: .*{cause}")

    def test_unreadable(self):
        path = self.generate().host
        path.chmod(0)
        # Root reads anything unless it gives up the capabilities for that.
        lowered = ("setpriv", "--bounding-set=-dac_override,-dac_read_search") if os.geteuid() == 0 else ()
        self.assertIn(f"{path}: Permission denied", run(*lowered, VMSHARK, "info", path, statuses=(FAILED,)).stderr)
