# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs vmshark attach, and asks every reader what the copies hold."""
import json
import re
import sys
from pathlib import Path

from support import corpus, trace_cmd
from support.harness import DONE, TestCase, events, grouped, run, vmshark

SYNC_OPTIONS = {"TRACEID", "GUEST", "TimeShift", "TSC2NSEC", "DATE", "OFFSET"}


def dump(path, *parts):
    return run("trace-cmd", "dump", *parts, "-i", path).stdout


def option_names(path):
    return re.findall(r"\[Option (\w+)", dump(path, "--options"))


def combo(folder):
    """{guest's file: [host's file, guest's name, threads]}"""
    return json.loads(run(sys.executable, Path(__file__).with_name("combo.py"),
                          *corpus.traces(folder)).stdout)


def by_lane(listing):
    """In an order that an error of 1 cannot change."""
    return sorted(listing, key=lambda event: (event["machine"], event.get("buffer", ""), event["cpu"]))


def stock_records(path):
    return sorted(trace_cmd.report(path), key=lambda record: (record.buffer, record.cpu))


class AttachCase(TestCase):
    def attach(self, *args, status=DONE):
        """Returns the folder, each machine's entry in the JSON, and the warnings."""
        folder = self.folder() / "new/copies"
        result = vmshark("attach", "--json", *args, "-o", folder, status=status)
        files = {file["name"]: file for file in json.loads(result.stdout)["files"]}
        self.assertCountEqual([str(path) for path in folder.iterdir()],
                              [str(folder / Path(file["input"]).name) for file in files.values()])
        return folder, files, result.stderr

    def assert_times(self, got, expected, tolerance):
        self.assertEqual(len(got), len(expected))
        self.assertLessEqual(max(abs(a - b) for a, b in zip(got, expected)), tolerance)

    def assert_listing(self, got, expected, tolerance=0):
        self.assert_times([event["ts"] for event in got], [event["ts"] for event in expected], tolerance)
        self.assert_same_rows([{**event, "ts": 0} for event in got],
                              [{**event, "ts": 0} for event in expected])

    def assert_stock_shows(self, path, listing):
        run("trace-cmd", "dump", "--validate", "-i", path)
        records = stock_records(path)
        self.assert_same_rows(
            [(record.buffer, record.cpu, record.pid, record.name) for record in records],
            [(event.get("buffer", ""), event["cpu"], event["pid"], event["event"].split("/")[1])
             for event in listing])
        self.assert_times([record.ts for record in records], [event["ts"] for event in listing], 1)

    def check(self, *args, tolerance=0, clocks=("refined", "recorded"), warning="^$"):
        """Every reader must find in the copies what vmshark shows for the originals."""
        applied = by_lane(events(*args))
        folder, files, warnings = self.attach(*args)
        self.assertRegex(warnings, warning)
        for clock in clocks:
            self.assert_listing(by_lane(events(f"--clock={clock}", folder)), applied, tolerance)
        for name, listing in grouped(applied, lambda event: event["machine"]).items():
            if not corpus.is_zlib(files[name]["file"]):
                self.assert_stock_shows(files[name]["file"], listing)
        return folder
