# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every way to get a result out of traces, so that one case can be tried on all of them."""
import json
import os
import re
import shlex
from collections import namedtuple
from pathlib import Path

from support import kernel_formats as kernel
from support.analysis import HOG, VCPU
from support.clock_cases import GUEST_ID, Sample
from support.harness import DONE, PLUGIN, PROBE, TestCase, json_lines, vmshark
from support.trace_builder import Trace

MS, WORKER = 10**6, 70
N_EVENTS = {"host": 16, "guest": 5}
CALIBRATION = Path(__file__).resolve().parents[1] / "data/calibration-v1.json"

# `output` is the option that names what is written, and that name.
Way = namedtuple("Way", "args output", defaults=[None])
_PRINTERS = (("info",), ("info", "--verbose"), ("info", "--headers"), ("events",), ("vcpus",),
             ("vcpus", f"--overhead={CALIBRATION}"), ("exits", "--by=vcpu,detail,task,function"),
             ("stalls",), ("stalls", "--at=0.0015"), ("clock",))
_WRITERS = (Way(("attach",), ("-o", "copies")), Way(("export",), ("-o", "out.json")),
            Way(("export",), ("-o", "out.csv")))
TEXT = [*map(Way, _PRINTERS), *_WRITERS]
JSON = [Way((*way.args, "--json"), way.output) for way in TEXT]
COMMANDS = TEXT + JSON
# These two start Qt, which takes longer than all others together.
PLOTS = [Way(("clock",), ("--plot", f"drift.{kind}")) for kind in ("svg", "csv") if PLUGIN.exists()]
LAUNCHER = [Way(())] if PLUGIN.exists() else []
ALL = COMMANDS + PLOTS + LAUNCHER

_KERNELSHARK = f'#!/bin/sh\nexec {shlex.quote(str(PROBE))} plugin "$2" open "$4" load rows texts\n'
_PATH_KEYS = "file", "input"

Outcome = namedtuple("Outcome", "way stdout stderr written")


def write_session(folder, guests=("vm",), worker="worker", hog="hog"):
    """The host's file, then each guest's. `hog` takes 1 ms from the `worker` of each guest."""
    host, paths = Trace(kernel.X86), [folder / "trace.dat"]
    host.names[HOG] = hog
    for index, name in enumerate(guests):
        guest = Trace({}, 1, GUEST_ID + index)
        host.add_guest(name, guest, [VCPU + index], [Sample(0, 0), Sample(10 * MS, 0)])
        task = guest.task(WORKER, worker).arrive(150)
        task.log(200, "mark").log(2 * MS + 500, "mark").log(9 * MS, "mark").sleep(9 * MS + 1)
        vcpu = host.task(VCPU + index, "CPU 0/KVM", index).arrive(50).enter(100)
        vcpu.exit(MS).leave(MS + 10, HOG).arrive(2 * MS, HOG).enter(2 * MS + 10)
        for time in range(3 * MS, 7 * MS, MS):
            vcpu.exit(time, kernel.VMX_MSR_WRITE).enter(time + 1500)
        vcpu.exit(10 * MS).sleep(10 * MS + 10)
        paths.append(guest.write(folder / f"trace-guest{index}.dat"))
    host.write(paths[0])
    return paths


def parsed(outcome):
    """The JSON that was printed."""
    is_lines = outcome.way.args[:1] in ((), ("events",))
    return json_lines(outcome.stdout) if is_lines else json.loads(outcome.stdout)


def _without_paths(value):
    if isinstance(value, dict):
        return {key: _without_paths(item) for key, item in value.items() if key not in _PATH_KEYS}
    return list(map(_without_paths, value)) if isinstance(value, list) else value


def essence(outcome):
    """The result, less the paths that it quotes."""
    if "--json" in outcome.way.args:
        printed = _without_paths(parsed(outcome))
    elif outcome.way in _WRITERS:
        printed = bool(outcome.stdout)
    else:
        printed = [line for line in outcome.stdout.splitlines() if not line.startswith("  file ")]
    return printed, sorted(outcome.written.values())


class EveryWay(TestCase):
    def setUp(self):
        self.home = self.folder()
        (self.home / "kernelshark").write_text(_KERNELSHARK)
        (self.home / "kernelshark").chmod(0o755)
        self.env = {"PATH": f"{self.home}:{os.environ['PATH']}", "KS_USER_CACHE_DIR": self.home,
                    "QT_QPA_PLATFORM": "offscreen", "LC_ALL": "C.UTF-8", "TZ": "UTC"}

    def attempt(self, way, *args, env=None, into=None, **options):
        into = into or self.folder()
        output = (way.output[0], into / way.output[1]) if way.output else ()
        # Qt's offscreen platform leaks its screen.
        leaks = {"LSAN_OPTIONS": "detect_leaks=0"} if way in PLOTS else {}
        result = vmshark(*way.args, *output, *args, env={**self.env, **leaks, **(env or {})}, **options)
        written = {path.name: path.read_bytes() for path in into.rglob("*") if path.is_file()}
        return Outcome(way, result.stdout, result.stderr, written)

    def each(self, ways, check, *args, status=DONE, **options):
        """Calls `check` with the outcome of each way."""
        for way in ways:
            with self.subTest(way):
                outcome = self.attempt(way, *args, status=status, **options)
                self.assert_harmless(outcome.stderr)
                if way.args and outcome.stdout:
                    self.assert_harmless(outcome.stdout)
                check(outcome)

    def assert_harmless(self, text):
        """Valid UTF-8, with nothing that a terminal would act on. A tab may indent a line."""
        self.assertEqual({c for c in re.sub("\n\t?", "", text) if not c.isprintable()}, set())
