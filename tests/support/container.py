# SPDX-License-Identifier: LGPL-2.1-or-later
"""Says where the parts of a sound, little-endian trace.dat lie, so that tests can aim at them."""
import struct
from collections import namedtuple

PAGE = 4096
BUFFER = 3
SECTION_HEADER, OPTION_HEADER, CHUNK_HEADER = 16, 6, 8

# Each `at` is the offset of the thing's own header or table entry.
Section = namedtuple("Section", "id at size")
Option = namedtuple("Option", "id at size")
Cpu = namedtuple("Cpu", "buffer id at offset size")
Chunk = namedtuple("Chunk", "at packed size")


class Container:
    def __init__(self, content):
        self.content = content
        self.sections, self.options, self.cpus = [], [], []
        if content[10:11] == b"6":
            self._read6()
        else:
            self._read7()

    def unpack(self, codes, at):
        return struct.unpack_from("<" + codes, self.content, at)

    def string(self, at):
        """And the offset after it."""
        end = self.content.index(0, at)
        return self.content[at:end].decode(), end + 1

    def _read_options(self, at):
        while self.unpack("H", at)[0]:
            ident, size = self.unpack("HI", at)
            self.options.append(Option(ident, at, size))
            at += OPTION_HEADER + size
        return at

    def _read6(self):
        tag = self.content.index(b"options  \0")
        n_cpus, = self.unpack("I", tag - 4)
        tables = {"": self._read_options(tag + 10) + 2}
        for option in self.options_of(BUFFER):
            tables[self.string(option.at + 14)[0]], = self.unpack("Q", option.at + OPTION_HEADER)
        for name, table in tables.items():
            for cpu in range(n_cpus):
                at = table + 10 + 16 * cpu
                self.cpus.append(Cpu(name, cpu, at, *self.unpack("QQ", at)))

    def _read7(self):
        at = self.string(self.string(18)[1])[1] + 8
        while at < len(self.content):
            ident, _, _, size = self.unpack("HHIQ", at)
            self.sections.append(Section(ident, at, size))
            if not ident:
                self._read_options(at + SECTION_HEADER)
            at += SECTION_HEADER + size
        for option in self.options_of(BUFFER):
            name, at = self.string(option.at + 14)
            at = self.string(at)[1] + 8
            for entry in range(at, option.at + OPTION_HEADER + option.size, 20):
                cpu, offset, size = self.unpack("IQQ", entry)
                self.cpus.append(Cpu(name, cpu, entry + 4, offset, size))

    def options_of(self, ident):
        return [option for option in self.options if option.id == ident]

    def chunks(self, cpu):
        found, at = [], cpu.offset + 4
        for _ in range(self.unpack("I", cpu.offset)[0]):
            found.append(Chunk(at, *self.unpack("II", at)))
            at += CHUNK_HEADER + found[-1].packed
        return found

    def records(self, page):
        """The offset after each record of a plain page, and whether that record is an event."""
        at = page + 16
        end = at + self.unpack("I", page + 8)[0] % (1 << 27)
        while at < end:
            header, word = self.unpack("II", at)
            kind = header % 32
            at += 8 if kind > 29 else 4 + word if kind in (0, 29) else 4 + 4 * kind
            yield at, kind < 29

    def count_events(self, start, end):
        """Of those that lie wholly between the start of a plain page and `end`."""
        return sum(is_event and at <= end for page in range(start, end, PAGE)
                   for at, is_event in self.records(page))


def patch(path, at, data):
    with open(path, "r+b") as file:
        file.seek(at)
        file.write(data)
