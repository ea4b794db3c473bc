# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each shape's files, and what is known about them."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, field
from pathlib import Path

from process import BenchError, execute, note
from shapes import REAL, Shape


@dataclass
class Session:
    folders: list[Path]
    files: list[Path]  # the host first
    start: int = 0
    end: int = 0
    counts: dict[str, tuple[int, str]] = field(default_factory=dict)  # and who counted

    @property
    def events(self) -> int:
        return self.counts["events"][0]

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files)

    def confirm(self, what: str, count: int, counter: object) -> None:
        """All who count the same thing must agree, with each other and with the generator."""
        first, source = self.counts.setdefault(what, (count, str(counter)))
        if count != first:
            raise BenchError(f"{what}: {first} by {source}, but {count} by {counter}")
        if not count:
            raise BenchError(f"{what}: none by {counter}")

    def middle_percent(self) -> list[str]:
        middle, reach = (self.start + self.end) // 2, (self.end - self.start) // 200
        return [f"--from={(middle - reach) / 1e9:.9f}", f"--to={(middle + reach) / 1e9:.9f}"]

    def fill_page_cache(self) -> None:
        buffer = bytearray(1 << 20)
        for path in self.files:
            with open(path, "rb", buffering=0) as file:
                while file.readinto(buffer):
                    pass


@dataclass
class Sessions:
    programs: Path
    data: Path
    scale: float
    recording: Path | None
    opened: dict[Shape, Session] = field(default_factory=dict)

    def __getitem__(self, shape: Shape) -> Session:
        if shape not in self.opened:
            self.opened[shape] = self.recorded() if shape == REAL else self.generated(shape)
        return self.opened[shape]

    def recorded(self) -> Session:
        assert self.recording
        info = execute([self.programs / "vmshark", "info", "--json", self.recording]).output
        machines = json.loads(info)["machines"]
        return Session([self.recording], [Path(machine["file"]) for machine in machines])

    def generate(self, shape: Shape, events: int, seed: int) -> Path:
        folder = self.data / f"{shape.name}-{events}" / (str(seed) if shape.sessions > 1 else "")
        if not (folder / "truth.json").exists():  # written last, so it marks a whole session
            note(f"generating {folder}")
            options = [*shape.options.split(), f"--events={events}", f"--seed={seed}"]
            execute([self.programs / "vmshark-gen", *options, folder])
        return folder

    def generated(self, shape: Shape) -> Session:
        events = shape.events if shape.sessions > 1 else round(shape.events * self.scale)
        n_sessions = math.ceil(shape.sessions * self.scale) if shape.sessions > 1 else 1
        folders = [self.generate(shape, events, seed + 1) for seed in range(n_sessions)]
        truths = [json.loads((folder / "truth.json").read_text()) for folder in folders]
        files = [
            folder / file["file"]
            for folder, truth in zip(folders, truths)
            for file in truth["files"]
        ]
        truth = truths[0]
        session = Session(folders, files, truth["start"], truth["end"])
        for what, count in {
            "files": len(files),
            "events": sum(file["events"] for file in truth["files"]),
            "guests' events": sum(file["events"] for file in truth["files"][1:]),
            "exits": sum(vcpu["exits"] for vcpu in truth["vcpus"]),
        }.items():
            session.confirm(what, count, "the generator")
        return session
