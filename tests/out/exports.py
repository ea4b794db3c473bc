# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs vmshark export, and reads what it wrote with Python's own readers."""
import csv
import json
from collections import defaultdict, namedtuple
from decimal import Decimal

from support.harness import TestCase, vmshark

Slice = namedtuple("Slice", "start end name args")
NUMBER = (int, Decimal)
# The Trace Event Format's fields for each phase that is used, and its kinds of metadata.
REQUIRED = {"X": {"name": str, "cat": str, "ts": NUMBER, "dur": NUMBER},
            "C": {"name": str, "ts": NUMBER, "args": dict},
            "M": {"name": str, "args": dict}}
METADATA = {"process_name": ("name", str), "thread_name": ("name", str),
            "process_sort_index": ("sort_index", int), "thread_sort_index": ("sort_index", int)}


def _nanoseconds(microseconds):
    ns = int(microseconds * 1000)
    assert abs(microseconds * 1000 - ns) <= Decimal("0.01")
    return ns


def _check(event):
    required = {"ph": str, "pid": int, "tid": int, **REQUIRED[event["ph"]]}
    assert all(isinstance(event[key], kind) for key, kind in required.items()), event
    assert set(event) <= {*required, "args", "ts"}, event
    if event["ph"] == "M":
        key, kind = METADATA[event["name"]]
        assert isinstance(event["args"][key], kind), event
    if event["ph"] == "C":
        assert all(isinstance(value, NUMBER) for value in event["args"].values()), event


class TraceEvents:
    """Fails unless the file keeps to the format. `tracks` and `counters` go by (process, name)."""

    def __init__(self, path):
        self.path = path
        self.root = json.loads(path.read_text(encoding="utf-8"), parse_float=Decimal)
        self.tracks, self.counters = {}, defaultdict(list)
        processes, threads = {}, {}
        assert self.root["displayTimeUnit"] in ("ms", "ns")
        for event in self.root["traceEvents"]:
            _check(event)
            name, args, start = event["name"], event.get("args", {}), _nanoseconds(event["ts"])
            assert start >= 0, event
            start += self.root["origin"]
            if event["ph"] == "X":
                slices = threads[event["pid"], event["tid"]]
                assert event["dur"] >= 0 and (not slices or slices[-1].end <= start), event
                slices.append(Slice(start, start + _nanoseconds(event["dur"]), name, args))
            elif event["ph"] == "C":
                (unit, value), = args.items()
                self.counters[processes[event["pid"]], f"{name} {unit}"].append((start, value))
            elif name == "process_name":
                processes[event["pid"]] = args["name"]
            elif name == "thread_name":
                key = processes[event["pid"]], args["name"]
                assert key not in self.tracks
                threads[event["pid"], event["tid"]] = self.tracks[key] = []
        self.processes = list(processes.values())

    def of_vcpu(self, guest, number, subject):
        return self.tracks[guest, f"vCPU {number} {subject}"]


def read_csv(path):
    """An empty field is None."""
    with open(path, encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, strict=True)
    numeric = [name in ("vcpu", "host_cpu") or name.endswith(("id", "_ns", "_ticks")) for name in header]
    return [{name: None if not text else int(text) if is_number else text
             for name, is_number, text in zip(header, numeric, row, strict=True)} for row in rows]


def joined(rows):
    """Rows of (start, end, ...), with neighbours that are otherwise equal made one."""
    result = []
    for start, end, *rest in rows:
        if result and result[-1][1:] == (start, *rest):
            start = result.pop()[0]
        if end > start:
            result.append((start, end, *rest))
    return result


class ExportCase(TestCase):
    def export(self, name, *args, **options):
        path = self.folder() / name
        self.result = vmshark("export", *args, "-o", path, **options)
        return path

    def json(self, *args, **options):
        return TraceEvents(self.export("out.json", *args, **options))

    def csv(self, *args, **options):
        return read_csv(self.export("out.csv", *args, **options))
