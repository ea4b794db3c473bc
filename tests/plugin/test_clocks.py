# SPDX-License-Identifier: LGPL-2.1-or-later
"""Guest clocks through libkshark."""
from pathlib import Path

from support.harness import TestCase
from support.kshark import opening, ours

# libtracecmd cannot open these, and without the shim it gets every ".dat" name first.
NEED_THE_SHIM = {"layout-a", "layout-b", "layout-c", "text-2019", "uneven-counts", "v7-zlib"}


class Clocks(TestCase):
    def test_every_case_by_every_way_in(self):
        for name, folder, expected in self.clock_cases():
            host, guest = folder / "host.dat", folder / "guest.dat"
            for paths in ((folder,), (host, guest), (guest, host)):
                with self.subTest(name, first=paths[0].name):
                    streams, rows, fields = ours(*opening(*paths), "load", "streams", "rows", "fields",
                                                 shim=name in NEED_THE_SHIM and len(paths) > 1)
                    self.assertEqual(
                        sorted((Path(streams[row.stream].file).stem, row.cpu, dict(values)["raw"], row.ts)
                               for row, values in zip(rows, fields)), expected)

    def test_guest_is_corrected_when_its_host_arrives(self):
        folder, expected = next(case[1:] for case in self.clock_cases() if case[0] == "host-offset")
        rows, = ours("open", folder / "guest.dat", "load", "append", folder / "host.dat", "load", "rows")
        self.assertEqual([row.ts for row in rows], sorted(row[3] for row in expected))
