# SPDX-License-Identifier: LGPL-2.1-or-later
"""The kinds of session that are measured."""

from __future__ import annotations

from dataclasses import dataclass, replace

FULL, QUARTER = 12_000_000, 3_000_000


@dataclass(frozen=True)
class Shape:
    name: str
    title: str
    options: str = ""  # the generator's
    events: int = FULL
    sessions: int = 1  # of several, --scale changes the number and not the size
    twin: Shape | None = None  # the same events, for stock tools that cannot read this shape

    @property
    def for_stock(self) -> Shape:
        return self.twin or self


PLAIN = Shape("16cpu", "16 host CPUs, 2 guests of 4 vCPUs", "--host-cpus 16 --guests 2 --vcpus 4")


def varied(name: str, title: str, options: str, events: int = FULL) -> Shape:
    return Shape(f"16cpu-{name}", title, f"{PLAIN.options} {options}", events)


ZSTD = varied("zstd", "zstd", "--compression zstd")
ZLIB = replace(varied("zlib", "zlib (stock reads zstd)", "--compression zlib"), twin=ZSTD)
HUGE = varied("huge", "ten times the events", "", 10 * FULL)
FUNCTIONS = varied("functions", "function tracer, 100,000 symbols", "--functions 20", QUARTER)
SAMPLES = varied("samples", "100,000 clock samples a vCPU", "--samples 100000", QUARTER)
NOISY = varied("noisy", "a noisy clock", "--bias-ns 20000 --jitter-ns 3000 --outlier-rate 0.04")
APART = varied("apart", "files recorded apart", "--no-sync")
WIDE = Shape("64cpu", "64 host CPUs, 4 guests of 8 vCPUs", "--host-cpus 64 --guests 4 --vcpus 8")
CROWD = Shape(
    "256cpu", "256 host CPUs, 30 guests", "--host-cpus 256 --guests 30 --vcpus 4", QUARTER
)
ONE_BUSY = Shape(
    "one-busy", "one busy CPU of 64", "--host-cpus 64 --busy-cpus 1 --guests 1 --vcpus 1", QUARTER
)
MANY = Shape("many", "200 traces", "--guests 3 --symbols 100000 --compression zstd", 50_000, 50)
REAL = Shape("real", "small real recording")

EVERY_SHAPE = [REAL, PLAIN, ZSTD, ZLIB, WIDE, CROWD, ONE_BUSY, FUNCTIONS, SAMPLES, HUGE]
