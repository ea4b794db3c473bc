# SPDX-License-Identifier: LGPL-2.1-or-later
"""A job is one program on one shape. Jobs take turns, and rows share their results."""

from __future__ import annotations

import re
import statistics
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path

from process import BenchError, note
from sessions import Session, Sessions
from shapes import Shape

SLOW_SECONDS = 12  # a job is not repeated beyond this time in all
QUICK_SECONDS = 1  # one that has taken less gets up to three times the runs


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_mb: float
    parts: dict[str, float] = field(default_factory=dict)  # the seconds of each further result

    def __str__(self) -> str:
        parts = [f"{name} {seconds:.3f} s" for name, seconds in self.parts.items()]
        return ", ".join([f"{self.seconds:.3f} s", f"{self.peak_mb:.0f} MB", *parts])


@dataclass(frozen=True)
class Job:
    shape: Shape

    def __str__(self) -> str:
        details = [str(getattr(self, each.name)) for each in fields(self)[1:]]
        return f"{type(self).__name__}({', '.join([self.shape.name, *details])})"

    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        """Confirms its counts with the session. The folder is empty, and lasts for this run."""
        raise NotImplementedError


def reported(output: str) -> tuple[dict[str, float], dict[str, int], float]:
    """The seconds and the counts in our programs' RESULT lines, and their peak memory."""
    results = re.findall(r"^RESULT (\w+) (\S+) (\d+)$", output, re.MULTILINE)
    peak = re.search(r"^PEAK_MB (\d+)$", output, re.MULTILINE)
    if not results:
        raise BenchError(f"no result in:\n{output}")
    seconds = {name: float(ms) / 1000 for name, ms, _ in results}
    return seconds, {name: int(count) for name, _, count in results}, int(peak[1]) if peak else 0


def median(samples: list[Sample]) -> Sample:
    return Sample(
        statistics.median(each.seconds for each in samples),
        statistics.median(each.peak_mb for each in samples),
        {name: statistics.median(each.parts[name] for each in samples) for name in samples[0].parts},
    )


@dataclass
class Runs:
    samples: list[Sample] = field(default_factory=list)
    spent: float = 0
    failure: BenchError | None = None

    def suffice(self, wanted: int) -> bool:
        if wanted > 1 and self.spent < QUICK_SECONDS:
            wanted *= 3
        n = len(self.samples)
        return n >= wanted or (n > 0 and self.spent + self.spent / n > SLOW_SECONDS)


@dataclass
class Bench:
    build: Path
    sessions: Sessions
    scratch: Path
    display: str
    n_runs: int
    runs: dict[Job, Runs] = field(default_factory=dict)

    def run_once(self, job: Job) -> None:
        runs, session = self.runs[job], self.sessions[job.shape]
        session.fill_page_cache()
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            start = time.monotonic()
            try:
                runs.samples.append(job.run(self, session, Path(folder)))
            except BenchError as error:
                runs.failure = error
                raise
            runs.spent += time.monotonic() - start
        note(f"  {job}: {runs.samples[-1]}")

    def measure(self, jobs: Sequence[Job]) -> list[Sample]:
        """The median of each. Taking turns exposes all to the same noise."""
        for job in jobs:
            if failure := self.runs.setdefault(job, Runs()).failure:
                raise failure
        while waiting := [job for job in jobs if not self.runs[job].suffice(self.n_runs)]:
            for job in waiting:
                self.run_once(job)
        return [median(self.runs[job].samples) for job in jobs]
