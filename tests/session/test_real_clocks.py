# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checking and refining the clocks of the real recordings."""
import shutil
import unittest

from support import corpus
from support.about import RECORDINGS
from support.analysis import pick, rows
from support.harness import TestCase, events, grouped, replace_bytes, run, vmshark

needs_corpus = unittest.skipUnless(RECORDINGS, "VMSHARK_CORPUS is not set")


def worst_error_us(recording, folder):
    shown, raw = (grouped(events("--guest=guest1", f"--clock={clock}", folder), lambda event: event["cpu"])
                  for clock in ("refined", "raw"))
    return max(abs(a["ts"] - b["ts"] - recording.offset) for cpu in raw
               for a, b in zip(shown[cpu], raw[cpu], strict=True)) / recording.units_per_us


class RealClocks(TestCase):
    def recordings(self, prefix):
        found = [recording for recording in RECORDINGS if recording.name.startswith(prefix)]
        self.assertTrue(found)
        return found

    def test_the_kvm_protocol_is_kept_to_the_nanosecond(self):
        for folder in [corpus.SAMPLE, *(r.folder for r in RECORDINGS if r.protocol == "kvm")]:
            for verdict in rows("clock", folder):
                with self.subTest(folder.name):
                    self.assertEqual(pick(verdict, "source", "outside_recorded", "outside", "in_doubt"),
                                     ("recorded", 0, 0, False))
                    self.assert_same_rows(*(
                        vmshark("events", "--guest", verdict["guest"], *clock, folder).stdout.splitlines()
                        for clock in ((), ["--clock=recorded"])))

    @needs_corpus
    def test_the_ptp_protocol_is_refined(self):
        for recording in self.recordings("ptp"):
            with self.subTest(recording.name):
                verdict, = rows("clock", recording.folder)
                self.assertEqual(pick(verdict, "source", "outside"), ("refined", 0))
                self.assertGreater(verdict["outside_recorded"], 0)
                self.assertEqual([vcpu["host_tid"] for vcpu in verdict["vcpus"]],
                                 recording.numbers(r"host tid (\d+)"))
                self.assertLess(worst_error_us(recording, recording.folder), 10)

    def assert_vsock_estimate(self, recording, folder):
        verdict, = rows("clock", folder)
        self.assertLess(abs(verdict["vsock_offset_ns"] - recording.offset), 100 * recording.units_per_us)
        self.assert_sorted([verdict["vsock_low_ns"], recording.offset, verdict["vsock_high_ns"]])
        if not recording.protocol:
            self.assertLess(worst_error_us(recording, folder), 100)
        return verdict

    def without_kvm_events(self, recording):
        folder = self.folder()
        shutil.copy(recording.folder / "trace-guest1.dat", folder)
        run("trace-cmd", "convert", "--file-version=6", "--compression=none", "-i", recording.host,
            "-o", folder / "trace.dat")
        for event in (b"entry", b"exit"):
            replace_bytes(folder / "trace.dat", b"name: kvm_%s\n" % event, b"name: xyz_%s\n" % event)
        return folder

    @needs_corpus
    def test_vsock_probes(self):
        for recording in self.recordings("vsock"):
            with self.subTest(recording.name):
                verdict = self.assert_vsock_estimate(recording, recording.folder)
                self.assertEqual(pick(verdict, "outside", "in_doubt"), (0, False))

    @needs_corpus
    def test_vsock_probes_alone(self):
        for recording in self.recordings("vsock"):
            with self.subTest(recording.name):
                verdict = self.assert_vsock_estimate(recording, self.without_kvm_events(recording))
                self.assertEqual(pick(verdict, "source", "events_checked"),
                                 ("recorded" if recording.protocol else "vsock", 0))
