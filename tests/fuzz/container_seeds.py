# SPDX-License-Identifier: LGPL-2.1-or-later
"""Small files of every layout."""
from support import clock_cases

SHAPES = (("--version=6", "--instance"), ("--version=7", "--big-endian", "--long=4"),
          ("--compression=zstd",), ("--compression=zlib", "--instance"))


def seeds(test):
    for shape in SHAPES:
        session = test.generate("--events=150", "--guests=1", "--vcpus=1", *shape)
        yield from (path.read_bytes() for path in session.paths)
    folder = test.folder()
    clock_cases.write_all(folder)
    yield from (path.read_bytes() for path in sorted(folder.glob("v[67]-*.dat")))
