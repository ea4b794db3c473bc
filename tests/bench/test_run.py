# SPDX-License-Identifier: LGPL-2.1-or-later
"""The benchmark still runs, and judges rightly. No time that it measures is checked."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import targets
from job import Sample
from process import execute, warm_memory

HERE = Path(__file__).resolve().parent
# Other shapes, in jobs that the remaining rows run too.
REPEATS = ["*/64cpu", "*/16cpu-functions", "*/16cpu-samples", "*/256cpu", "ready/real",
           "scroll/real", "search/real", "filter/real", "plot/real"]


class RunTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.data = Path(scratch.name)

    def bench(self, *words, status=0):
        done = subprocess.run(
            [sys.executable, HERE / "run", "--build", os.environ["VMSHARK_BUILD"], "--data",
             self.data, "--recording", HERE.parent / "data/two-guests", "--scale=0.01", "--runs=1",
             *words], capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def check_verdicts(self, *words):
        names = self.bench("--list", *words).stdout.split()
        last_cells = [line.split(" | ")[-1] for line in self.bench(*words).stdout.splitlines()]
        verdicts = ("yes |", "**no** |", "by the floor on one core |", "only warm |")
        self.assertEqual(sum(cell in verdicts for cell in last_cells), len(names))

    def test_every_job(self):
        self.check_verdicts(*(f"--skip={pattern}" for pattern in REPEATS))

    def test_every_shape(self):
        self.check_verdicts("load/64cpu", "load/256cpu", "load/*-functions", "load/*-samples")

    def test_different_work_fails_only_its_row(self):
        self.bench("--prepare", "load/16cpu")
        path = self.data / "16cpu-120000/truth.json"
        truth = json.loads(path.read_text())
        truth["files"][0]["events"] += 1
        path.write_text(json.dumps(truth))
        done = self.bench("load/16cpu", "load/one-busy", status=1)
        self.assertEqual(done.stdout.count("**failed**"), 1)
        self.assertRegex(done.stdout, r"one busy CPU of 64 \| [\d.]+ m?s")
        self.assertRegex(done.stderr, r"events: \d+ by the generator, but \d+ by StockLoad")

    def test_warming_memory_adds_to_no_other_peak(self):
        self.assertGreaterEqual(warm_memory(200 << 20).peak_mb, 200)
        self.assertLess(execute(["true"]).peak_mb, 100)

    def test_unknown_row(self):
        self.bench("nothing", status=2)


class TargetsTest(unittest.TestCase):
    def test_each_side_of_each_target(self):
        for target, met, missed in (
            (targets.faster(2), [4, 2], [4, 2.01]),
            (targets.adds(0.35), [1, 1.34], [1, 1.36]),
            (targets.within_ms(16), [0.0159], [0.0161]),
            (targets.load, [5, 1, 0.1, 0.1, 1], [4.9, 1, 0.1, 0.1, 1]),
            (targets.load, [1, 1.29, 1, 1, 1.29], [1, 1.31, 1, 1, 1.31]),
            (targets.analyses, [8, 1, 1], [8, 1, 1.1]),
            (targets.attach, [1, 2.5, 0.5], [1, 2.6, 0.5]),
            (targets.scales(10, True), [1, 12.9], [1, 13.1]),
        ):
            for seconds, verdict in (met, "yes"), (missed, "**no**"):
                with self.subTest(seconds):
                    self.assertEqual(target(*(Sample(each, 1) for each in seconds))[-1], verdict)

    def test_a_slow_run_of_one_floor_does_not_meet_the_target(self):
        cells = targets.load(*(Sample(each, 1) for each in (2, 1, 0.5, 1, 1)))
        self.assertEqual(cells[-1], "**no**")

    def test_memory(self):
        self.assertEqual(targets.smaller(0.65)(Sample(1, 100), Sample(1, 65))[-1], "yes")
        self.assertEqual(targets.smaller(0.65)(Sample(1, 100), Sample(1, 66))[-1], "**no**")
        self.assertEqual(targets.scales(10, True)(Sample(1, 1), Sample(1, 1501))[-1], "**no**")

    def test_a_miss_is_not_rounded_up(self):
        self.assertEqual(targets.faster(4)(Sample(3.99, 0), Sample(1, 0))[2], "3.9x")
