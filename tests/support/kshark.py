# SPDX-License-Identifier: LGPL-2.1-or-later
"""Loads traces through libkshark, by way of kshark-probe."""
import os
from collections import namedtuple
from pathlib import Path

from support.harness import DONE, PLUGIN, PROBE, SHIM, json_lines, run

SHOW_EVENT, HIDE_EVENT, SHOW_TASK, HIDE_TASK, SHOW_CPU, HIDE_CPU = range(1, 7)
MISSED = "missed_events"

Stream = namedtuple("Stream", "file buffer n_cpus pids idle_cpus")
Row = namedtuple("Row", "stream cpu ts pid event shown_pid visible")
Text = namedtuple("Text", "task info latency")
_VIEWS = {"streams": Stream, "rows": Row, "texts": Text,
          "fields": None, "links": None, "matrix": None, "mapping": None}


def stock_plugin(name):
    """The step that registers one of KernelShark's own plugins."""
    return "plugin", Path(os.environ["KSHARK_PLUGINS"]) / f"plugin-{name}.so"


def opening(*paths):
    return [word for path in paths for word in ("open", path)]


def _probe(steps, status, env):
    """Returns what each view among the steps shows."""
    views = json_lines(run(PROBE, *steps, statuses=(status,), env=env).stdout)
    kinds = [_VIEWS[step] for step in steps if step in _VIEWS]
    return [[kind(*item) for item in view] if kind else view for kind, view in zip(kinds, views)]


def stock(*steps):
    """Runs the steps without vmshark, so no leak can be ours."""
    return _probe(steps, DONE, {"LSAN_OPTIONS": "detect_leaks=0"})


def ours(*steps, shim=False, status=DONE):
    """Runs the steps with the plugin registered."""
    return _probe(("plugin", PLUGIN, *steps), status, {"LD_PRELOAD": SHIM} if shim else None)


def placed(streams, rows):
    """The rows in an order and a form that do not depend on the order of opening."""
    places = [(Path(stream.file).name, stream.buffer) for stream in streams]
    return sorted((places[row.stream], *row[1:]) for row in rows)
