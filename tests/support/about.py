# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a real recording's ABOUT.txt says is true of it."""
import re

from support import corpus


class Recording:
    def __init__(self, folder):
        self.folder, self.name, self.host = folder, folder.name, folder / "trace.dat"
        self.text = (folder / "ABOUT.txt").read_text()

    def numbers(self, pattern):
        return [int(number) for number in re.findall(pattern, self.text)]

    @property
    def protocol(self):
        found = re.search(r"Negotiated (\w+) time sync", self.text)
        return found and found[1]

    @property
    def tsc_khz(self):
        return self.numbers(r"TSC (\d+) kHz")[0]

    @property
    def offset(self):
        """Host minus guest, in the unit of the files."""
        return (self.numbers(r"host - guest = (\d+) ns") or self.numbers(r"tsc-offset -(\d+)"))[-1]

    @property
    def units_per_us(self):
        return 1000 if "host - guest =" in self.text else self.tsc_khz / 1000


RECORDINGS = [Recording(folder) for folder in corpus.FOLDERS
              if corpus.is_session(folder) and (folder / "ABOUT.txt").exists()]
