# SPDX-License-Identifier: LGPL-2.1-or-later
"""Targets turn the medians of a row's jobs into its cells."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from job import Sample

Target = Callable[..., list[str]]  # takes one Sample for each job

LOAD_FASTER, FLOOR_MARGIN, ANALYSIS_FASTER = 5, 1.3, 8
SCALE_MARGIN, MEMORY_MB = 1.3, 1500


def verdict(met: bool) -> str:
    return "yes" if met else "**no**"


def time(sample: Sample) -> str:
    seconds = sample.seconds
    return f"{seconds:.2f} s" if seconds >= 0.2 else f"{seconds * 1000:.1f} ms"


def memory(sample: Sample) -> str:
    return f"{sample.peak_mb:.0f} MB"


def ratio(slow: Sample, fast: Sample) -> str:
    """Rounded down, so that a miss never looks like a hit."""
    times = slow.seconds / fast.seconds
    return f"{int(times * 10) / 10}x" if times >= 2 else f"{int(times * 100) / 100:.2f}x"


def part(name: str, target: Target) -> Target:
    return lambda *samples: target(*(replace(each, seconds=each.parts[name]) for each in samples))


def faster(times: float) -> Target:
    def cells(stock: Sample, ours: Sample) -> list[str]:
        target = "never slower" if times == 1 else f"{times:g}x faster"
        met = stock.seconds >= times * ours.seconds
        return [time(stock), time(ours), ratio(stock, ours), target, verdict(met)]

    return cells


def smaller(share: float) -> Target:
    def cells(stock: Sample, ours: Sample) -> list[str]:
        found = ours.peak_mb / stock.peak_mb
        figures = [memory(stock), memory(ours), f"{found:.1%}"]
        return [*figures, f"at most {share:.0%}", verdict(found <= share)]

    return cells


def adds(share: float) -> Target:
    def cells(base: Sample, ours: Sample) -> list[str]:
        found = ours.seconds / base.seconds - 1
        figures = [f"{time(base)} (ours)", time(ours), f"{found:+.0%}"]
        return [*figures, f"at most +{share:.0%}", verdict(found <= share)]

    return cells


def within_ms(ms: float) -> Target:
    def cells(ours: Sample) -> list[str]:
        return ["-", time(ours), "-", f"at most {ms:g} ms", verdict(ours.seconds * 1000 <= ms)]

    return cells


def load(stock: Sample, ours: Sample, one_core: Sample, all_cores: Sample, warm: Sample) -> list[str]:
    def meets(own: Sample, floor: Sample) -> bool:
        return stock.seconds >= LOAD_FASTER * own.seconds or own.seconds <= FLOOR_MARGIN * floor.seconds

    floors = [f"{time(each)}, {ours.seconds / each.seconds:.2f}x" for each in (one_core, all_cores)]
    lowest = min(one_core, all_cores, key=lambda each: each.seconds)
    again = f"{time(warm)}, {ratio(stock, warm)}; {warm.seconds / lowest.seconds:.2f}x the floor"
    said = verdict(meets(ours, lowest))
    if not meets(ours, lowest) and meets(warm, lowest):
        said = "only warm"
    elif not meets(ours, lowest) and meets(ours, one_core):
        said = "by the floor on one core"
    return [time(stock), time(ours), ratio(stock, ours), *floors, again, said]


def analyses(stock: Sample, *commands: Sample) -> list[str]:
    met = all(stock.seconds >= ANALYSIS_FASTER * each.seconds for each in commands)
    figures = [f"{time(each)}, {ratio(stock, each)}" for each in commands]
    return [time(stock), *figures, verdict(met)]


def attach(copy: Sample, ours: Sample, alignment: Sample) -> list[str]:
    met = ours.seconds <= 2 * copy.seconds + alignment.seconds
    target = f"at most twice, plus {time(alignment)} to align"
    return [time(copy), time(ours), ratio(copy, ours), target, verdict(met)]


def scales(events_ratio: float, memory_counts: bool) -> Target:
    def cells(small: Sample, large: Sample) -> list[str]:
        growth = large.seconds / small.seconds / events_ratio
        met = growth <= SCALE_MARGIN and (large.peak_mb < MEMORY_MB or not memory_counts)
        return [time(small), time(large), f"{growth:.2f}x", memory(large), verdict(met)]

    return cells


def fits(large: Sample, *_: Sample) -> list[str]:
    return ["-", time(large), "-", memory(large), verdict(large.peak_mb < MEMORY_MB)]
