# SPDX-License-Identifier: LGPL-2.1-or-later
"""Jobs that are timed as whole processes."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from job import Bench, Job, Sample
from process import BenchError, Command, Finished, execute, warm_memory
from sessions import Session

# For each command: what its JSON counts, in which list and under which key.
COUNTED = {
    "info": ("events", "machines", "events"),
    "vcpus": ("exits", "vcpus", "exits"),
    "exits": ("exits", "exits", "count"),
    "stalls": ("nanoseconds in the longest stalls", "stalls", "duration_ns"),
    "clock": ("guests' events", "guests", "events_checked"),
}


def vmshark(bench: Bench, session: Session, *words: str | Path) -> Command:
    return [bench.build / "bin/vmshark", *words, *session.folders]


def sample(done: Finished) -> Sample:
    return Sample(done.seconds, done.peak_mb)


def count_lines(path: Path) -> int:
    return int(execute(["wc", "-l", path]).output.split()[0])


@dataclass(frozen=True)
class Analysis(Job):
    command: str

    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        done = execute(vmshark(bench, session, self.command, "--json"))
        what, rows, key = COUNTED[self.command]
        session.confirm(what, sum(row[key] for row in json.loads(done.output)[rows]), self)
        return sample(done)


@dataclass(frozen=True)
class Events(Job):
    clock: str = "refined"

    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        command = vmshark(bench, session, "events", f"--clock={self.clock}")
        done = execute(command, into=folder / "text")
        session.confirm("events", count_lines(folder / "text"), self)
        return sample(done)


class EventsSlice(Events):
    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        options = [f"--clock={self.clock}", *session.middle_percent()]
        done = execute(vmshark(bench, session, "events", *options), into=folder / "text")
        listed = count_lines(folder / "text")
        session.confirm(f"events in the slice, {self.clock}", listed, self)
        if not 0.005 < listed / session.events < 0.02:
            raise BenchError(f"{self}: {listed} events are not about 1% of {session.events}")
        return sample(done)


class EventsPiped(Job):
    """For a listing that would not fit in the page cache, and so would time the disk."""

    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        piped = ["bash", "-o", "pipefail", "-c", '"$@" | wc -l', "bash"]
        done = execute([*piped, *vmshark(bench, session, "events")])
        session.confirm("events", int(done.output), self)
        return sample(done)


@dataclass(frozen=True)
class Report(Job):
    trace_cmd: str

    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        inputs = [f"-i{file}" for file in session.files]
        done = execute([self.trace_cmd, "report", "-t", *inputs], into=folder / "text")
        # Each file adds a line with its number of CPUs.
        session.confirm("events", count_lines(folder / "text") - len(inputs), self)
        return sample(done)


class Headers(Job):
    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        done = execute(vmshark(bench, session, "info", "--headers", "--json"))
        session.confirm("files", len(json.loads(done.output)["machines"]), self)
        return sample(done)


class DumpOptions(Job):
    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        each = 'for file; do trace-cmd dump --options -i "$file"; done'
        done = execute(["sh", "-ec", each, "sh", *session.files])
        session.confirm("files", done.output.count("[Option TRACEID"), self)
        return sample(done)


def confirm_copies(job: Job, session: Session, folder: Path) -> None:
    copies = {copy.name: copy.stat().st_size for copy in folder.iterdir()}
    whole = sum(copies.get(file.name, 0) >= 0.99 * file.stat().st_size for file in session.files)
    session.confirm("files", whole, job)


class Attach(Job):
    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        warm_memory(session.size)
        done = execute(vmshark(bench, session, "attach", "-o", folder))
        confirm_copies(self, session, folder)
        return sample(done)


class Copy(Job):
    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        warm_memory(session.size)
        done = execute(["cp", *session.files, folder])
        confirm_copies(self, session, folder)
        return sample(done)


class Export(Job):
    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        done = execute(vmshark(bench, session, "export", "-o", folder / "states.csv"))
        session.confirm("exported lines", count_lines(folder / "states.csv"), self)
        return sample(done)
