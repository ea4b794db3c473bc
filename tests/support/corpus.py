# SPDX-License-Identifier: LGPL-2.1-or-later
"""The real recordings: the sample, and those in $VMSHARK_CORPUS if it is set.

That folder holds recordings/NAME/*.dat, with trace-cmd's counts in ABOUT.txt, and
public-traces/*.dat.
"""
import filecmp
import os
from pathlib import Path

SAMPLE = Path(__file__).resolve().parents[1] / "data/two-guests"


def _folders():
    if not os.environ.get("VMSHARK_CORPUS"):
        return [SAMPLE]
    root = Path(os.environ["VMSHARK_CORPUS"]).resolve()
    found = sorted({path.parent for path in root.glob("recordings/*/*.dat")})
    assert found, f"{root} holds no recordings"
    return [SAMPLE, *(folder for folder in found if not _is_sample(folder)), root / "public-traces"]


def _is_sample(folder):
    return is_session(folder) and filecmp.cmp(folder / "trace.dat", SAMPLE / "trace.dat", False)


def is_session(folder):
    """Other folders hold unrelated files."""
    return (folder / "trace.dat").exists()


def is_zlib(path):
    """Debian 12's libtracecmd cannot read such a file."""
    with open(path, "rb") as trace:
        return trace.read(23).endswith(b"zlib\0")


def traces(folder):
    """The host's comes first."""
    return sorted(folder.glob("*.dat"), key=lambda path: path.stem)


FOLDERS = _folders()
FILES = [path for folder in FOLDERS for path in traces(folder)]
