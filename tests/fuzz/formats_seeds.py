# SPDX-License-Identifier: LGPL-2.1-or-later
"""The sample's formats, and one for each thing that a print format can do."""
import re
import struct

from support import corpus, print_formats
from support.harness import run

LONGEST = 2500


def seeds(test):
    listing = run("trace-cmd", "dump", "--ftrace-events", "--events", "--systems", corpus.SAMPLE / "trace.dat").stdout
    system = "ftrace"
    for found in re.finditer(r"^\t\t(\w+) \d+ \[system|^name: \w+\nID: (\d+)\n.*?^print fmt: .*?\n", listing, re.M | re.S):
        system = found[1] or system
        if found[2] and len(found[0]) < LONGEST:
            yield (f'{system}\0{found[0]}\0000x0 : "%d %.*s %ps\\n"\n\0'.encode()
                   + struct.pack("<H110x", int(found[2])))
    for print_format in (own for own in (*print_formats.SAFE, *print_formats.AS_STOCK, *print_formats.UNSAFE)
                         if len(own) < LONGEST):
        yield f"test\0{print_formats.text(print_format)}\0\0".encode() + print_formats.RECORD
