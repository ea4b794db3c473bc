# SPDX-License-Identifier: LGPL-2.1-or-later
"""Running programs: their time, their memory and their display."""

from __future__ import annotations

import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

TIMEOUT_SECONDS = 300
SCREEN = "1920x1080x24"
TOUCH_MEMORY = """
import mmap, sys
memory = mmap.mmap(-1, int(sys.argv[1]), mmap.MAP_PRIVATE)
memory.madvise(mmap.MADV_HUGEPAGE)
for offset in range(0, len(memory), mmap.PAGESIZE):
    memory[offset] = 1
"""

Command = Sequence[str | Path]


class BenchError(Exception):
    pass


@dataclass(frozen=True)
class Finished:
    output: str
    seconds: float
    peak_mb: float


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def execute(
    command: Command, variables: Mapping[str, str] | None = None, into: Path | None = None
) -> Finished:
    """The output goes `into` a file, if one is given, and is then not returned."""
    limited: Command = ["timeout", "--kill-after=10", str(TIMEOUT_SECONDS), *command]
    environment = {**os.environ, **(variables or {})}
    with (
        open(into, "w+b") if into else tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as messages,
    ):
        start = time.monotonic()
        with subprocess.Popen(
            limited, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=messages
        ) as child:
            try:
                _, status, usage = os.wait4(child.pid, 0)
                child.returncode = os.waitstatus_to_exitcode(status)
            finally:
                child.terminate()
        seconds = time.monotonic() - start
        output.seek(0)
        messages.seek(0)
        text = "" if into else output.read().decode(errors="replace")
        if child.returncode:
            said = (text + messages.read().decode(errors="replace"))[-2000:]
            shown = shlex.join(map(str, command))[:500]
            raise BenchError(f"status {child.returncode} from {shown}\n{said}")
    return Finished(text, seconds, usage.ru_maxrss / 1024)


def warm_memory(size: int) -> Finished:
    """A hypervisor may take free pages back, and their next use then costs more than most jobs.

    Another process touches them, as our children would inherit our own peak of memory.
    """
    return execute([sys.executable, "-c", TOUCH_MEMORY, str(size)])


@contextlib.contextmanager
def virtual_display() -> Iterator[str]:
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", SCREEN, "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            number = server.stdout.readline().strip() if server.stdout else ""
            if not number:
                raise BenchError("Xvfb did not start")
            yield f":{number}"
        finally:
            server.terminate()
