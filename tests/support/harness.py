# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the built programs, and gives each test a folder of its own."""
import csv
import gc
import json
import os
import subprocess
import tempfile
import unittest
from collections import defaultdict
from pathlib import Path

from support import clock_cases

BUILD = Path(os.environ["VMSHARK_BUILD"])
VMSHARK = BUILD / "bin/vmshark"
PLUGIN = BUILD / "lib/plugin-vmshark.so"
SHIM = BUILD / "lib/vmshark-shim.so"
PROBE = BUILD / "bin/kshark-probe"
DONE, FAILED, USAGE, FLAWED = range(4)
TIMEOUT_S = 120

# Listings are millions of objects without cycles, which the collector would scan again and again.
gc.disable()


def run(*command, statuses=(DONE,), env=None, **options):
    """Fails the test unless the status is among those given. None in `env` unsets a variable."""
    merged = {name: str(value) for name, value in {**os.environ, **(env or {})}.items()
              if value is not None}
    words = [str(word) for word in command]
    options = {"stdout": subprocess.PIPE, "timeout": TIMEOUT_S, **options}
    result = subprocess.run(words, env=merged, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE,
                            encoding="utf-8", errors="surrogateescape", check=False, **options)
    if result.returncode not in statuses:
        raise AssertionError(f"{words} exited {result.returncode}, not {statuses}:\n"
                             f"{result.stderr[-4000:]}")
    return result


def vmshark(*args, status=DONE, **options):
    return run(VMSHARK, *args, statuses=status if isinstance(status, tuple) else (status,), **options)


def json_lines(text):
    return json.loads("[%s]" % text.rstrip("\n").replace("\n", ","))


def events(*args, **options):
    return json_lines(vmshark("events", "--json", *args, **options).stdout)


def machines(*args, **options):
    return json.loads(vmshark("info", "--json", *args, **options).stdout)["machines"]


def names(*args, **options):
    return [machine["name"] for machine in machines(*args, **options)]


def grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def read_tsv(path):
    with open(path, encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def replace_bytes(path, old, new):
    """Edits an uncompressed trace in place, moving nothing."""
    content = path.read_bytes()
    assert old in content and len(old) == len(new)
    path.write_bytes(content.replace(old, new))


class Session:
    """A recording from vmshark-gen, with the truth about it."""

    def __init__(self, folder, *options):
        run(BUILD / "bin/vmshark-gen", folder, "--seconds=0.02", "--host-cpus=4", *options)
        self.folder = folder
        self.truth = json.loads((folder / "truth.json").read_text())
        self.machines = {machine["name"]: machine for machine in self.truth["files"]}
        self.paths = [folder / machine["file"] for machine in self.truth["files"]]
        self.host, *self.guests = self.paths


class TestCase(unittest.TestCase):
    def folder(self):
        """A new, empty folder."""
        return Path(self.enterContext(tempfile.TemporaryDirectory(prefix="vmshark-test."))).resolve()

    def generate(self, *options):
        return Session(self.folder(), *options)

    def clock_cases(self):
        """Yields each case's name, its folder, and its sorted rows of (machine, CPU, raw, right)."""
        table = self.folder()
        clock_cases.write_all(table)
        for name, rows in grouped(read_tsv(table / "expected.tsv"), lambda row: row["case"]).items():
            # The cases share their trace ids, so they cannot share a folder.
            folder = table / name
            folder.mkdir()
            for role in ("host", "guest"):
                (table / f"{name}-{role}.dat").rename(folder / f"{role}.dat")
            yield name, folder, sorted(
                (row["file"], int(row["cpu"]), int(row["raw"]), int(row["expected"])) for row in rows)

    def assert_same_rows(self, got, expected):
        """As assertEqual, whose diff takes minutes on long lists. No rows at all is a failure."""
        self.assertTrue(expected, "there is nothing to compare")
        if got != expected:
            for index, pair in enumerate(zip(got, expected)):
                self.assertEqual(*pair, f"in row {index}")
            self.assertEqual(len(got), len(expected))

    def assert_sorted(self, values):
        self.assert_same_rows(values, sorted(values))
