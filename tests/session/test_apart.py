# SPDX-License-Identifier: LGPL-2.1-or-later
"""Files with no sync data are aligned from their events, or refused."""
import itertools
import json
import os
import random
import shutil
import struct
import unittest
from concurrent.futures import ThreadPoolExecutor

from support import corpus
from support.about import RECORDINGS
from support.analysis import pick, report, rows, vcpu_map
from support.harness import (DONE, FLAWED, VMSHARK, TestCase, events, grouped, machines,
                             replace_bytes, run, vmshark)
from support.truth import true_times

IDLE_POLL = corpus.SAMPLE.parent / "idle-poll"
IDLE_POLL_OFFSET, IDLE_POLL_TICKS_PER_US = 63512367670, 2445.404
# The full count takes minutes.
THOROUGH = bool(os.environ.get("VMSHARK_THOROUGH"))
N_SESSIONS = 200 if THOROUGH else 12
MAX_GENERATED_ERROR_NS, MAX_REAL_ERROR_US = 500, 10


def times_by_cpu(guest, *args, **options):
    listing = grouped(events(f"--guest={guest}", *args, **options), lambda event: event["cpu"])
    return {cpu: [event["ts"] for event in own] for cpu, own in listing.items()}


def worst_difference(got, expected, offset=0):
    return max(abs(a - b - offset) for cpu in expected for a, b in zip(got[cpu], expected[cpu], strict=True))


def verdicts(*paths):
    result = run(VMSHARK, "clock", "--json", "--no-peers", *paths, statuses=(DONE, FLAWED))
    return json.loads(result.stdout)["guests"]


def varied_options(seed):
    draw = random.Random(seed)
    options = [f"--seed={seed}", "--no-sync", "--seconds=1", f"--host-cpus={draw.choice((1, 2, 4, 8))}",
               f"--guests={draw.choice((1, 1, 2, 3))}", f"--vcpus={draw.choice((1, 1, 2, 3))}",
               f"--isa={draw.choice(('vmx', 'svm'))}"]
    clocks = ([f"--drift-ppm={draw.uniform(-200, 200):.3f}"], [], ["--tsc-khz=2445406"],
              [f"--scale={draw.uniform(0.5, 2):.4f}"])
    return options + draw.choice(clocks) + draw.choice(([], [], ["--no-sched"], ["--instance"], ["--lost=3"]))


class Generated(TestCase):
    def worst_error(self, seed):
        """Of the first guest, with the others as VMs that were not traced. None if it is refused."""
        session = self.generate("--truth-files", *varied_options(seed))
        paths = session.host, session.guests[0]
        verdict, = verdicts(*paths)
        error = None
        if verdict["source"] != "none":
            self.assertEqual([vcpu["host_tid"] for vcpu in verdict["vcpus"]],
                             session.machines["vm0"]["host_tids"], seed)
            error = worst_difference(times_by_cpu("vm0", *paths), true_times(session, "vm0"))
        shutil.rmtree(session.folder)
        return error

    def test_varied_sessions(self):
        with ThreadPoolExecutor(2) as pool:
            found = [error for error in pool.map(self.worst_error, range(N_SESSIONS)) if error is not None]
        print(f"{len(found)} of {N_SESSIONS} aligned; worst error {max(found)} ns")
        self.assertGreaterEqual(len(found), 0.98 * N_SESSIONS)
        self.assertLess(max(found), MAX_GENERATED_ERROR_NS)

    def test_mismatched_pairs(self):
        n_hosts = next(n for n in itertools.count() if n * (n - 1) >= N_SESSIONS)
        sessions = [self.generate(*varied_options(seed)) for seed in range(1000, 1000 + n_hosts)]
        for one, other in itertools.permutations(sessions, 2):
            self.assertEqual([verdict["source"] for verdict in verdicts(one.host, other.guests[0])], ["none"])

    def test_each_guest_finds_its_own_vm(self):
        session = self.generate("--no-sync", "--seconds=0.5", "--guests=3")
        for paths in ([session.folder], session.paths[::-1]):
            self.assertEqual(vcpu_map(rows("vcpus", *paths)), vcpu_map(session.truth["vcpus"]))

    def test_a_scaled_counter_is_no_drift(self):
        verdict = rows("clock", self.generate("--no-sync", "--seconds=0.5", "--scale=1.7").folder)[0]
        self.assertAlmostEqual(verdict["scale"], 1.7, delta=1e-3)
        self.assertAlmostEqual(verdict["scale"] * (1 - verdict["drift_ppm"] / 1e6), 1.7, delta=1e-6)

    def test_a_refused_guest_keeps_its_clock_and_is_blamed_for_nothing(self):
        one, other = (self.generate("--no-sync", "--seconds=0.3", f"--seed={seed}") for seed in (1, 2))
        paths = one.host, other.guests[0]
        self.assertEqual(times_by_cpu("vm0", *paths, status=FLAWED), times_by_cpu("vm0", paths[1]))
        self.assertRegex(vmshark("stalls", *paths, status=FLAWED).stderr, "trace-vm0.dat: .*own clock; record")
        self.assertEqual({stall["guest_pid"] for stall in rows("stalls", *paths, status=FLAWED)}, {None})

    def test_a_map_by_hand_is_kept_and_checked(self):
        session = self.generate("--no-sync", "--seconds=0.5", "--guests=1")
        true = session.machines["vm0"]["host_tids"]
        for tids in (true, true[::-1]):
            verdict, = rows("clock", session.folder, "--map=vm0=%d,%d" % tuple(tids))
            self.assertEqual([vcpu["host_tid"] for vcpu in verdict["vcpus"]], tids)
            self.assertEqual(verdict["in_doubt"], tids != true)


class Real(TestCase):
    def test_a_guest_that_never_halts(self):
        verdict, = rows("clock", IDLE_POLL)
        self.assertEqual(pick(verdict, "source", "events_checked", "outside"), ("events", 9756, 0))
        self.assertEqual([vcpu["host_tid"] for vcpu in verdict["vcpus"]], [172, 175])
        self.assertLess(abs(verdict["offset_ns"] - IDLE_POLL_OFFSET), verdict["uncertainty_ns"])
        error = worst_difference(*(times_by_cpu("guest1", IDLE_POLL, f"--clock={clock}")
                                   for clock in ("refined", "raw")), IDLE_POLL_OFFSET)
        print(f"idle-poll: worst error {error / IDLE_POLL_TICKS_PER_US:.1f} us")
        self.assertLess(error / IDLE_POLL_TICKS_PER_US, MAX_REAL_ERROR_US)
        self.assertEqual(report("stalls", IDLE_POLL)["stalls"][0]["by"][0]["task"], "bursthog")

    def estranged(self, original):
        """A copy in which no trace id ties a guest to the host, so that no sync option counts."""
        folder = self.folder()
        for path in corpus.traces(original):
            shutil.copyfile(path, folder / path.name)
        for machine in machines(original):
            trace_id = int(machine["trace_id"] or "0", 16)
            if struct.pack("<Q", trace_id) in (folder / "trace.dat").read_bytes() and trace_id:
                replace_bytes(folder / "trace.dat", struct.pack("<Q", trace_id), struct.pack("<Q", trace_id ^ 1))
        return folder

    def check_estranged(self, original, recording=None):
        folder = self.estranged(original)
        found = rows("clock", folder)
        for verdict, known in zip(found, rows("clock", original), strict=True):
            self.assertEqual(pick(verdict, "source", "outside"), ("events", 0))
            self.assertEqual(*([vcpu["host_tid"] for vcpu in one["vcpus"]] for one in (verdict, known)))
            if recording and "the true offset was not measured" in recording.text:
                continue
            exact = not recording or recording.protocol == "kvm"
            truth = times_by_cpu(known["guest"], original, "--clock=" + ("recorded" if exact else "raw"))
            error = worst_difference(times_by_cpu(verdict["guest"], folder), truth,
                                     0 if exact else recording.offset)
            in_ticks = report("clock", folder)["unit"] != "ns"
            error_us = error / (recording.tsc_khz / 1000 if in_ticks else 1000)
            print(f"{original.name}: worst error {error_us:.1f} us")
            self.assertLess(error_us, MAX_REAL_ERROR_US)

    def test_the_sample_without_its_sync_options(self):
        self.check_estranged(corpus.SAMPLE)

    @unittest.skipUnless(RECORDINGS, "VMSHARK_CORPUS is not set")
    def test_every_recording_without_its_sync_options(self):
        for recording in RECORDINGS:
            if "kvm_exit" in recording.text and len(corpus.traces(recording.folder)) > 1:
                with self.subTest(recording.name):
                    self.check_estranged(recording.folder, recording)

    def test_no_guest_fits_another_recording(self):
        folders = [IDLE_POLL, *filter(corpus.is_session, corpus.FOLDERS)]
        pairs = list(itertools.permutations(folders, 2))
        for one, other in pairs if THOROUGH else random.Random(1).sample(pairs, min(len(pairs), 20)):
            for guest in corpus.traces(other)[1:]:
                with self.subTest(host=one.name, guest=guest):
                    self.assertEqual([v["source"] for v in verdicts(one / "trace.dat", guest)], ["none"])
