# SPDX-License-Identifier: LGPL-2.1-or-later
"""The starts of pages of the sample's host, and a record of each of its formats."""
import re
import struct

from support import corpus
from support.container import PAGE, Container
from support.harness import run

KEPT = 600
GUEST = 4


def entry(lane, page):
    return struct.pack("<BH", lane, len(page)) + page


def seeds(test):
    plain = test.folder() / "plain.dat"
    run("trace-cmd", "convert", "--compression", "none", "-i", corpus.SAMPLE / "trace.dat", "-o", plain)
    file = Container(plain.read_bytes())

    def start(page):
        end = max(at for at, _ in file.records(page) if at < page + KEPT)
        return file.content[page:page + 8] + struct.pack("<Q", end - page - 16) + file.content[page + 16:end]

    for cpu in file.cpus:
        for page in range(cpu.offset, cpu.offset + cpu.size - 2 * PAGE, 20 * PAGE):
            yield entry(cpu.id, start(page)) + entry(cpu.id, start(page + PAGE))
        yield entry(cpu.id, start(cpu.offset)) + entry(GUEST, start(cpu.offset))
    for ident in re.findall(rb"\nID: (\d+)\nformat:", file.content):
        yield entry(0, struct.pack("<QQIHHI104x", 1000, 116, 28, int(ident), 0, 168))
