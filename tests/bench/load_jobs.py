# SPDX-License-Identifier: LGPL-2.1-or-later
"""Jobs that load through libkshark, with or without the window."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from job import Bench, Job, Sample, reported
from process import Command, execute, warm_memory
from sessions import Session

# At the peak of a load, in bytes an event.
STOCK_MEMORY, ENTRY_MEMORY = 110, 70
FIXED_MEMORY = 64 << 20


def warm_for_load(session: Session, bytes_an_event: int) -> None:
    events, _ = session.counts.get("events", (0, ""))
    warm_memory(FIXED_MEMORY + events * bytes_an_event)


def plugin_load(bench: Bench, session: Session) -> Command:
    plugin = bench.build / "lib/plugin-vmshark.so"
    return [bench.build / "bin/stock-load", "-p", plugin, *session.folders]


def load_sample(job: Job, session: Session, output: str) -> Sample:
    seconds, counts, peak_mb = reported(output)
    session.confirm("events", counts["load"], job)
    return Sample(seconds["load"], peak_mb)


class StockLoad(Job):
    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        warm_for_load(session, STOCK_MEMORY)
        done = execute([bench.build / "bin/stock-load", *session.files])
        return load_sample(self, session, done.output)


class Load(Job):
    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        return load_sample(self, session, execute(plugin_load(bench, session)).output)


class WarmLoad(Load):
    """On memory as stock and the floor get it."""

    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        warm_for_load(session, ENTRY_MEMORY)
        return super().run(bench, session, folder)


@dataclass(frozen=True)
class Floor(Job):
    """On "one-core" with malloc() as it comes, or on "all-cores" with huge pages."""

    cores: str

    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        order = bench.scratch / f"{self.shape.name}.order"
        if not order.exists():
            execute(plugin_load(bench, session), {"ORDER": str(order)})
        warm_for_load(session, ENTRY_MEMORY)
        done = execute([bench.build / "bin/load-floor", self.cores, order, *session.files])
        return load_sample(self, session, done.output)


@dataclass(frozen=True)
class Window(Job):
    """From the start of the process until the window is quiet; then what `measure` names."""

    measure: str = ""

    def command(self, bench: Bench, session: Session) -> Command:
        return [bench.build / "bin/vmshark", *session.folders]

    def rows_are(self) -> str:
        return "events"

    def run(self, bench: Bench, session: Session, folder: Path) -> Sample:
        # Fresh settings each time, so that no run depends on what an earlier one saved.
        (folder / "setting.ini").write_text("[General]\nnoRootWarn=true\n")
        variables = {
            "DISPLAY": bench.display,
            "QT_QPA_PLATFORM": "xcb",
            "KS_USER_CACHE_DIR": str(folder),
            "MEASURE": self.measure,
        }
        preload = f"LD_PRELOAD={bench.build / 'lib/window-ready.so'}"
        done = execute(["env", preload, *self.command(bench, session)], variables)
        seconds, counts, peak_mb = reported(done.output)
        session.confirm(self.rows_are(), counts.pop("ready"), self)
        for name, count in counts.items():
            session.confirm(name, count, self)
        return Sample(seconds.pop("ready"), peak_mb, seconds)


class StockWindow(Window):
    def command(self, bench: Bench, session: Session) -> Command:
        host, *guests = session.files
        return ["kernelshark", "-i", host, *(f"-a{guest}" for guest in guests)]


class SliceWindow(Window):
    def command(self, bench: Bench, session: Session) -> Command:
        return [*super().command(bench, session), *session.middle_percent()]

    def rows_are(self) -> str:
        return "events in the slice, refined"
