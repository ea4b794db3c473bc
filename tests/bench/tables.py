# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every row that the benchmark prints."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import command_jobs as command
import shapes
import targets
from job import Job
from load_jobs import Floor, Load, SliceWindow, StockLoad, StockWindow, WarmLoad, Window
from shapes import APART, CROWD, FUNCTIONS, HUGE, NOISY, PLAIN, REAL, SAMPLES, WIDE, ZSTD
from targets import Target, faster, part

USUAL_COLUMNS = ["work", "stock", "vmshark", "ratio", "target", "met"]
ANALYSES = ["vcpus", "exits", "stalls", "clock"]
INTERACTIONS = {
    "scroll": ("scroll the list: a jump and four pages", 1),
    "search": ("search the Info column", 2),
    "filter": ("apply an event filter", 1),
    "plot": ("add a task plot", 1),
}


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    jobs: Sequence[Job]
    target: Target


@dataclass(frozen=True)
class Table:
    heading: str
    columns: list[str]
    rows: list[Row]


def load_rows() -> Iterator[Row]:
    for shape in shapes.EVERY_SHAPE:
        floors = [Floor(shape, "one-core"), Floor(shape, "all-cores")]
        jobs = [StockLoad(shape.for_stock), Load(shape), *floors, WarmLoad(shape)]
        yield Row(f"load/{shape.name}", shape.title, jobs, targets.load)


def analysis_rows() -> Iterator[Row]:
    for shape in shapes.EVERY_SHAPE:
        jobs = [StockLoad(shape.for_stock), *(command.Analysis(shape, each) for each in ANALYSES)]
        yield Row(f"analyses/{shape.name}", shape.title, jobs, targets.analyses)


def window_rows() -> Iterator[Row]:
    for shape, times in (PLAIN, 4), (WIDE, 12), (REAL, 1):
        jobs = [StockWindow(shape), Window(shape)]
        yield Row(f"ready/{shape.name}", f"window ready, {shape.title}", jobs, faster(times))
    for shape in PLAIN, WIDE:
        jobs = [StockWindow(shape), Window(shape)]
        title = f"peak memory, {shape.title}"
        yield Row(f"memory/{shape.name}", title, jobs, targets.smaller(0.65))
    for shape in PLAIN, FUNCTIONS, REAL:
        jobs = [StockWindow(shape, "interactions"), Window(shape, "interactions")]
        for name, (title, times) in INTERACTIONS.items():
            target = part(name, faster(times))
            yield Row(f"{name}/{shape.name}", f"{title}, {shape.title}", jobs, target)
    for shape in PLAIN, CROWD, SAMPLES:
        for name, view in ("dock", "dock"), ("drift", "drift window"):
            title = f"slowest zoom or pan of the {view}, {shape.title}"
            target = part(name, targets.within_ms(16))
            yield Row(f"{name}/{shape.name}", title, [Window(shape, "views")], target)


def events_rows(trace_cmds: Mapping[str, str]) -> Iterator[Row]:
    for index, (program, version) in enumerate(trace_cmds.items()):
        # trace-cmd is slow, so the newer one gets fewer shapes.
        further = [] if index else [ZSTD, shapes.ONE_BUSY, SAMPLES]
        for shape in REAL, PLAIN, CROWD, FUNCTIONS, *further:
            name = f"events{'-newer' if index else ''}/{shape.name}"
            jobs = [command.Report(shape, program), command.Events(shape)]
            yield Row(name, f"`events`, against {version}, {shape.title}", jobs, faster(2))
    for shape in PLAIN, ZSTD:
        jobs = [command.Events(shape, "recorded"), command.EventsSlice(shape, "recorded")]
        title = f"`events` on 1%, against all of it, {shape.title}"
        yield Row(f"slice/{shape.name}", title, jobs, faster(20))


def other_rows() -> Iterator[Row]:
    jobs = [command.DumpOptions(shapes.MANY), command.Headers(shapes.MANY)]
    title = f"`info --headers`, against `trace-cmd dump --options`, {shapes.MANY.title}"
    yield Row("headers", title, jobs, faster(2))
    for shape in PLAIN, APART:
        jobs = [command.Copy(shape), command.Attach(shape), command.Analysis(shape, "info")]
        title = f"`attach`, against `cp`, {shape.title}"
        yield Row(f"attach/{shape.name}", title, jobs, targets.attach)
    title = "refining a noisy clock, against a right one"
    yield Row("refine", title, [Load(PLAIN), Load(NOISY)], targets.adds(0.35))
    title = "aligning files recorded apart, against stock's load"
    yield Row("align", title, [StockLoad(APART), command.Analysis(APART, "clock")], faster(1))


def scale_rows() -> Iterator[Row]:
    sizes, times = (PLAIN, HUGE), HUGE.events / PLAIN.events
    jobs: list[Job] = [Load(each) for each in sizes]
    yield Row("scale/load", "open and load", jobs, targets.scales(times, memory_counts=False))
    target = targets.scales(times, memory_counts=True)
    for name in "info", *ANALYSES:
        jobs = [command.Analysis(each, name) for each in sizes]
        yield Row(f"scale/{name}", f"`{name}`", jobs, target)
    jobs = [command.EventsPiped(each) for each in sizes]
    yield Row("scale/events", "`events`, into a pipe", jobs, target)
    # These write gigabytes, so their time is the disk's.
    yield Row("scale/attach", "`attach`", [command.Attach(HUGE)], targets.fits)
    yield Row("scale/export", "`export` to CSV", [command.Export(HUGE)], targets.fits)
    jobs = [SliceWindow(HUGE), command.EventsSlice(HUGE)]  # the listing checks the window's rows
    yield Row("scale/window", "window ready on 1% of the session", jobs, targets.fits)


def all_tables(trace_cmds: Mapping[str, str]) -> list[Table]:
    """`trace_cmds` has each program's version, with the stock one first."""
    floors = ["floor on one core", "floor on all cores"]
    return [
        Table(
            f"Open and load through libkshark: {targets.LOAD_FASTER}x faster than stock, "
            f"or within {targets.FLOOR_MARGIN}x of the floor",
            ["shape", "stock", "vmshark", "ratio", *floors, "vmshark, warm", "met"],
            list(load_rows()),
        ),
        Table(
            f"Analyses: {targets.ANALYSIS_FASTER}x faster than stock's load alone",
            ["shape", "stock's load", *(f"`{name}`" for name in ANALYSES), "met"],
            list(analysis_rows()),
        ),
        Table("The window", USUAL_COLUMNS, list(window_rows())),
        Table("Other commands", USUAL_COLUMNS, [*events_rows(trace_cmds), *other_rows()]),
        Table(
            f"Scale: at most {targets.SCALE_MARGIN}x the time an event, "
            f"and under {targets.MEMORY_MB} MB but for the load",
            ["work", "usual size", "ten times that", "time an event", "peak memory", "met"],
            list(scale_rows()),
        ),
    ]
