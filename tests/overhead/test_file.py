# SPDX-License-Identifier: LGPL-2.1-or-later
"""Calibration files: released ones, later ones, and what is none."""
import json
import os
from pathlib import Path

from overhead.calibrations import content, measured
from support.analysis import BuiltHostCase
from support.harness import FAILED, vmshark

VERSION_1 = Path(__file__).resolve().parents[1] / "data/calibration-v1.json"


class Files(BuiltHostCase):
    def setUp(self):
        super().setUp()
        self.vcpu.enter(0).exit(10**5).enter(10**6).exit(10**7)
        self.path = self.folder() / "costs"

    def cost_of_four_events(self, path):
        return self.rows("vcpus", "--overhead", path)[0]["tracing"]["ns"]

    def test_version_1_as_calibrate_wrote_it(self):
        tracepoint = json.loads(VERSION_1.read_text())["kinds"][0]
        self.assertEqual(self.cost_of_four_events(VERSION_1), round(4 * tracepoint["ns"]))

    def test_what_later_releases_may_add_is_skipped(self):
        self.path.write_text(content([{"kind": "fprobe"}, {**measured("tracepoint", 7), "new": []},
                                      {"kind": "kprobe", "status": "new"}], new={}))
        self.assertEqual(self.cost_of_four_events(self.path), 28)

    def assert_refused(self, path, cause):
        result = vmshark("exits", "--overhead", path, self.write(), status=FAILED)
        self.assertEqual(result.stdout, "")
        self.assertRegex(result.stderr, f"^vmshark: {path}: .*{cause}.*\n$")

    def test_bad_content(self):
        good = measured("tracepoint", 10)
        for text, cause in (
                ("", "empty"),
                ("tracepoint 10\n", "no valid JSON"),
                (content([good])[:-5], "cut short"),
                (content([good]) + "{}", "no valid JSON"),
                (content([good]) + "\0x", "no valid JSON"),
                ("[" * 10**5, "no valid JSON"),
                (content([good]) + " " * 2**20, "larger than"),
                ("[1]", "not a file that vmshark calibrate wrote"),
                ('{"vcpus": []}', "not a file that vmshark calibrate wrote"),
                (content([good], version=2), "version 2, and this vmshark reads up to 1"),
                (content([good], version="1"), "version"),
                (content({}), "kinds"),
                (content([None]), "entry 0"),
                (content([good, good]), "tracepoint is listed twice"),
                (content([{"kind": "marker"}]), "marker: .*status"),
                (content([{**good, "ns": "10"}]), "tracepoint: .*not a number"),
                (content([{**good, "ns": None}]), "not a number"),
                (content([{**good, "low_ns": -1}]), "between 0 and"),
                (content([{**good, "high_ns": 1e300}]), "between 0 and"),
                (content([{**good, "ns": float("nan")}]), "(between 0 and|no valid JSON)"),
                (content([{**good, "ns": 21}]), "outside its interval")):
            with self.subTest(text[:200]):
                self.path.write_text(text)
                self.assert_refused(self.path, cause)

    def test_what_is_no_file(self):
        self.assert_refused(self.path, "No such file")
        self.assert_refused(self.path.parent, "not a regular file")
        os.mkfifo(self.path)
        self.assert_refused(self.path, "not a regular file")
