# SPDX-License-Identifier: LGPL-2.1-or-later
"""Clocks in situations that the generator has no option for."""
import random

from support import kernel_formats as kernel
from support.analysis import VCPU, pick, rows
from support.clock_cases import GUEST_ID, OFFSET, Sample
from support.harness import DONE, FLAWED, TestCase, events, vmshark
from support.trace_builder import Trace

US, MS = 10**3, 10**6
START, END, TRUE_OFFSET = 10**10, 10**10 + 600 * MS, 7 * 10**9
MIDDLE = (START + END) // 2
MARGIN_NS = 400


def runs(rng, start=START, end=END, length=100 * US):
    """Yields (entry, exit). Exits are short, but for a halt now and then."""
    while (stop := start + rng.randint(2 * US, length)) < end:
        yield start, stop
        start = stop + (rng.randint(100 * US, MS) if rng.random() < 0.1 else rng.randint(800, 8 * US))


def samples(offset_at, error=0):
    return [Sample(time - offset_at(time), offset_at(time) + error) for time in range(START, END + 1, 100 * MS)]


def steady(_):
    return TRUE_OFFSET


class OddClocks(TestCase):
    def setUp(self):
        self.rng = random.Random(1)
        self.machines = {"host": Trace(n_cpus=1), "vm": Trace(n_cpus=1, trace_id=GUEST_ID)}
        self.host, self.guest = self.machines.values()
        self.vcpu = self.host.task(VCPU, "CPU 0/KVM")

    def mark(self, guest, entry, stop, offset):
        """Each event carries its true time."""
        for time in sorted(self.rng.randint(entry + MARGIN_NS, stop - MARGIN_NS) for _ in range(3)):
            guest.add(time - offset, 0, 1, "mark", value=time)

    def simulate(self, spans, offset_at=steady, skipped_entries=0):
        fast = False
        for entry, stop in spans:
            if not fast:
                self.vcpu.enter(entry)
            fast = self.rng.random() < skipped_entries
            self.vcpu.exit(stop, kernel.VMX_MSR_WRITE if fast else kernel.VMX_INTERRUPT)
            self.mark(self.guest, entry, stop, offset_at(entry))

    def load(self, table):
        self.host.add_guest("vm", self.guest, [VCPU], table)
        self.session = self.folder()
        for name, trace in self.machines.items():
            trace.write(self.session / f"trace-{name}.dat")
        return rows("clock", self.session)[-1]

    def errors(self, guest="vm"):
        """By true time."""
        return {int(event["info"]): event["ts"] - int(event["info"])
                for event in events(f"--guest={guest}", self.session) if event["event"] == "test/mark"}

    def assert_refined(self, verdict, errors, limit=200):
        self.assertEqual(pick(verdict, "source", "outside"), ("refined", 0), verdict["verdict"])
        self.assertLess(max(map(abs, errors)), limit)

    def test_fast_reentries_do_not_move_a_right_clock(self):
        self.simulate(runs(self.rng), skipped_entries=0.3)
        self.assertEqual(pick(self.load(samples(steady)), "source", "outside_recorded"), ("recorded", 0))
        self.assertEqual(set(self.errors().values()), {0})

    def test_fast_reentries_do_not_keep_a_wrong_clock(self):
        self.simulate(runs(self.rng), skipped_entries=0.3)
        self.assert_refined(self.load(samples(steady, 20 * US)), self.errors().values())

    def test_events_before_the_host_was_traced_are_unchecked(self):
        for span in runs(self.rng, end=MIDDLE):
            self.mark(self.guest, *span, TRUE_OFFSET)
        spans = list(runs(self.rng, MIDDLE))
        self.simulate(spans)
        self.assertEqual(pick(self.load(samples(steady)), "source", "outside", "events_checked"),
                         ("recorded", 0, 3 * len(spans)))

    def check_pause(self, pause):
        """The guest's clock stands still meanwhile. No sample is near, so they smear the step."""
        stop = MIDDLE + 30 * MS

        def offset_at(time):
            return TRUE_OFFSET + pause * (time > stop)

        self.simulate([*runs(self.rng, end=stop), *runs(self.rng, stop + pause)], offset_at)
        verdict = self.load(samples(offset_at, 5 * US))
        self.assertIn("jumps 1 time", verdict["verdict"])
        self.assert_refined(verdict, (error for time, error in self.errors().items()
                                      if not stop - MS < time < stop + pause + MS))

    def test_a_short_pause(self):
        self.check_pause(300 * US)

    def test_a_long_pause(self):
        self.check_pause(50 * MS)

    def check_own_offset(self, sample_error):
        self.simulate(runs(self.rng))
        self.guest.options.append((OFFSET, 250 * US))
        verdict = self.load(samples(steady, sample_error))
        return verdict, {error - 250 * US for error in self.errors().values()}

    def test_a_guests_own_offset_is_not_refined_away(self):
        self.assertEqual(self.check_own_offset(0)[1], {0})

    def test_a_guests_own_offset_is_added_to_a_refined_clock(self):
        self.assert_refined(*self.check_own_offset(20 * US))

    def load_apart(self, status=DONE):
        self.session = self.folder()
        for name, trace in self.machines.items():
            trace.write(self.session / f"trace-{name}.dat")
        return rows("clock", self.session, status=status)[-1]

    def test_a_clock_that_is_found_replaces_the_guests_own_offset(self):
        self.simulate(runs(self.rng))
        self.guest.options.append((OFFSET, 5 * MS))
        self.assertEqual(self.load_apart()["source"], "events")
        self.assertLess(max(map(abs, self.errors().values())), 200)
        copies = self.folder()
        vmshark("attach", self.session, "-o", copies)
        self.session = copies
        self.assertLess(max(map(abs, self.errors().values())), 200)

    def test_a_leap_beyond_the_hosts_trace_is_never_taken_for_a_partial_overlap(self):
        for share in (0.1, 0.3, 0.7, 0.9):
            with self.subTest(share):
                self.setUp()
                self.simulate(runs(self.rng),
                              lambda time: TRUE_OFFSET - 2000 * MS * (time > START + share * (END - START)))
                if self.load_apart(status=(DONE, FLAWED))["source"] != "none":
                    self.assertLess(sum(abs(error) > US for error in self.errors().values()), 100)

    def test_both_clocks_of_a_nested_guest_are_refined(self):
        inner = self.machines["inner"] = Trace(n_cpus=1, trace_id=GUEST_ID + 1)
        thread, inner_offset = self.guest.task(VCPU, "CPU 0/KVM"), 10**9
        for entry, stop in runs(self.rng, length=300 * US):
            self.vcpu.enter(entry).exit(stop)
            for first, last in runs(self.rng, entry + MARGIN_NS, stop - MARGIN_NS):
                thread.enter(first - TRUE_OFFSET).exit(last - TRUE_OFFSET)
                self.mark(inner, first, last, TRUE_OFFSET + inner_offset)
        self.guest.add_guest("inner", inner, [VCPU], [
            Sample(sample.time - inner_offset, inner_offset + 15 * US) for sample in samples(steady)])
        self.assert_refined(self.load(samples(steady, 20 * US)), self.errors("inner").values(), 2 * 200)
