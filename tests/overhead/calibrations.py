# SPDX-License-Identifier: LGPL-2.1-or-later
"""Calibration files with costs of a test's choice."""
import json

KINDS = ("tracepoint", "syscall", "kprobe", "kretprobe", "function", "function_graph", "marker")


def measured(kind, ns):
    return dict(kind=kind, status="measured", ns=ns, low_ns=ns / 2, high_ns=ns * 2)


def content(kinds, **fields):
    return json.dumps({"format": "vmshark-calibration", "version": 1, "kinds": kinds, **fields})


def overhead(folder, kernel=None, **costs):
    """The option that names a new file in the folder."""
    path = folder / "costs.json"
    path.write_text(content([measured(*cost) for cost in costs.items()], kernel=kernel))
    return f"--overhead={path}"
