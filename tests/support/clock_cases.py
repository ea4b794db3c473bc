# SPDX-License-Identifier: LGPL-2.1-or-later
"""Write tiny host and guest trace.dat files that exercise guest clock correction.

Usage: python3 clock_cases.py DIR

Each case gives NAME-host.dat and NAME-guest.dat. expected.tsv has one row an
event: its stored time, and its time on the host's timeline, computed with exact
integers. Rows whose basis is "policy" follow a choice that the format leaves
open.

TIME_SHIFT has had five layouts. A holds times and offsets for all CPUs, B adds
ratios, C adds flags, D has a table for each CPU, and E (trace-cmd 3.0 onwards)
adds fraction bits. Most cases from "scale-direction" on are ones that
libtracecmd gets wrong, so it cannot serve as their oracle.
"""
import os
import struct
import sys
import zlib
from collections import namedtuple

PAGE = 4096
HOST_ID, GUEST_ID, FIRST_VCPU_PID = 0x1111222233334444, 0x5555666677778888, 5000
DONE, DATE, BUFFER, TRACECLOCK, OFFSET, CPUCOUNT = 0, 1, 3, 4, 7, 8
TRACEID, TIME_SHIFT, GUEST, TSC2NSEC, STRINGS, HEADER_INFO = range(11, 17)
MARK_ID = 100

Sample = namedtuple("Sample", "time offset ratio frac", defaults=(1, 0))
Format = namedtuple("Format", "version compression order long", defaults=("none", "<", 8))
# tables: the samples of each CPU. events: the stored times of each CPU.
# host, guest: further options, as {id: value}. instance: the guest's buffer.
Case = namedtuple("Case", "name tables events interpolate layout host guest instance basis format",
                  defaults=(False, "E", {}, {}, "", "format", Format(6)))


def host_time(samples, interpolate, raw):
    """One guest time on the host's clock. The samples are sorted and distinct."""
    base = ([s for s in samples if s.time <= raw] or samples[:1])[-1]
    offset = base.offset
    if interpolate and len(samples) > 1:
        if samples[0].time <= raw < samples[-1].time:
            a, b = base, samples[samples.index(base) + 1]
        else:
            a, b = samples[0], samples[-1]
        span = b.time - a.time
        offset += (2 * (raw - base.time) * (b.offset - a.offset) + span) // (2 * span)
    if base.ratio == 1:
        return raw + offset
    return ((raw + offset) << base.frac) // base.ratio


def to_timeline(ticks, host):
    mult, shift, _ = host.get(TSC2NSEC, (1, 0, 0))
    return (ticks * mult >> shift) + host.get(OFFSET, 0) + 1000 * host.get(DATE, 0)


def expected(case, cpu):
    table = next(t for t in case.tables[cpu:cpu + 1] + case.tables if t)
    samples = sorted({s.time: s for s in reversed(table)}.values())
    latest = 0
    for raw in case.events[cpu]:
        ticks = host_time(samples, case.interpolate, raw)
        latest = max(latest, to_timeline(ticks, case.host) + case.guest.get(OFFSET, 0))
        yield raw, latest


class Writer:
    """Builds the parts of a file in one version, byte order and word size."""

    def __init__(self, fmt):
        self.fmt = fmt

    def pack(self, codes, *values):
        return struct.pack(self.fmt.order + codes, *values)

    def sized(self, code, text):
        return self.pack(code, len(text)) + text.encode()

    def option(self, ident, value):
        if ident == TSC2NSEC:
            value = self.pack("IIQ", *value)
        elif ident in (DATE, OFFSET):
            value = (b"0x%x\0" if ident == DATE else b"%d\0") % value
        return self.pack("HI", ident, len(value)) + value

    def time_shift(self, case):
        def arrays(table, *names):
            return b"".join(self.pack("q", getattr(s, name)) for name in names for s in table)

        tables, head = case.tables, self.pack("Q", HOST_ID)
        if case.layout not in ("A", "B"):
            head += self.pack("I", case.interpolate)
        names = ("time", "offset") if case.layout == "A" else ("time", "offset", "ratio")
        if case.layout in ("A", "B", "C"):
            return head + self.pack("I", len(tables[0])) + arrays(tables[0], *names)
        # "E-uneven" is what the recorder emits: the last CPU's count stands for all.
        counts = [len(tables[-1] if case.layout == "E-uneven" else t) for t in tables]
        body = b"".join(self.pack("I", n) + arrays(t, *names) for n, t in zip(counts, tables))
        if case.layout != "D":
            body += b"".join(arrays(t[:n], "frac") for n, t in zip(counts, tables))
        return head + self.pack("I", len(tables)) + body

    def guest_map(self, cpus):
        pairs = b"".join(self.pack("Ii", cpu, FIRST_VCPU_PID + cpu) for cpu in range(cpus))
        return b"guest\0" + self.pack("QI", GUEST_ID, cpus) + pairs

    def page(self, times):
        def header(kind, delta):
            return self.pack("I", kind | delta << 5 if self.fmt.order == "<" else kind << 27 | delta)

        if not times:
            return b""
        body = b""
        for before, time in zip(times[:1] + times, times):
            high, low = divmod(time - before, 1 << 27)
            if high:
                body += header(30, low) + self.pack("I", high)
            body += header(4, 0 if high else low) + self.pack("HBBiQ", MARK_ID, 0, 0, 1, time)
        head = self.pack("QQ" if self.fmt.long == 8 else "QI", times[0], len(body))
        return (head + body).ljust(PAGE, b"\0")

    def metadata(self):
        """The six blocks that version 7 numbers 16 to 21."""
        def fields(*rows):
            return "".join("\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:0;\n" % row for row in rows)

        long = self.fmt.long
        page = fields((" u64 timestamp", 0, 8), (" local_t commit", 8, long),
                      (" char data", 8 + long, PAGE - 8 - long))
        common = fields(("unsigned short common_type", 0, 2), ("unsigned char common_flags", 2, 1),
                        ("unsigned char common_preempt_count", 3, 1), ("int common_pid", 4, 4))
        mark = 'name: mark\nID: %d\nformat:\n%s\n%s\nprint fmt: "raw=%%llu", REC->raw\n' % (
            MARK_ID, common, fields(("u64 raw", 8, 8)))
        return [b"header_page\0" + self.sized("Q", page) + b"header_event\0" + self.sized("Q", "#\n"),
                self.pack("I", 0),
                self.pack("I", 1) + b"clock\0" + self.pack("I", 1) + self.sized("Q", mark),
                self.pack("I", 0), self.pack("I", 0), self.sized("Q", "1 init\n")]

    def compress(self, data):
        if self.fmt.compression == "zlib":
            packed = zlib.compress(data)
        else:  # A zstd frame with a 128 KiB window and one stored block.
            packed = b"\x28\xb5\x2f\xfd\x00\x38" + (len(data) << 3 | 1).to_bytes(3, "little") + data
        return self.pack("II", len(packed), len(data)) + packed

    def file(self, options, clock, events, instance=""):
        fmt = self.fmt
        head = b"\x17\x08\x44tracing%d\0" % fmt.version + self.pack("BBI", fmt.order == ">", fmt.long, PAGE)
        options = {TRACECLOCK: b"[%s]\n\0" % clock, **options}
        options = b"".join(self.option(*item) for item in options.items())
        pages = [self.page(times) for times in events]
        if fmt.version == 6:
            return self.version6(head, options, clock, pages)
        return self.version7(head, options, clock, pages, instance)

    def version6(self, out, options, clock, pages):
        out += b"".join(self.metadata()) + self.pack("I", len(pages))
        out += b"options  \0" + options + self.pack("H", DONE) + b"flyrecord\0"
        at = PAGE
        for page in pages:
            out += self.pack("QQ", at, len(page))
            at += len(page)
        out += self.sized("Q", "[%s]" % clock.decode())
        assert len(out) <= PAGE
        return out.ljust(PAGE, b"\0") + b"".join(pages)

    def version7(self, head, options, clock, pages, instance):
        def section(ident, body, flags=0):
            return self.pack("HHIQ", ident, flags, 0, len(body)) + body

        packed = self.fmt.compression != "none"
        head += self.fmt.compression.encode() + b"\0\0"
        out = head + bytes(8)
        for ident, block in enumerate(self.metadata(), HEADER_INFO):
            options += self.option(ident, self.pack("Q", len(out)))
            out += section(ident, self.compress(block) if packed else block, packed)
        start, data, rows = len(out), b"", []
        for cpu, page in enumerate(pages):
            if page:
                stored = self.pack("I", 1) + self.compress(page) if packed else page
                data += bytes(-(start + 16 + len(data)) % PAGE)
                rows.append(self.pack("IQQ", cpu, start + 16 + len(data), len(stored)))
                data += stored
        out += section(BUFFER, data, packed)
        options += self.option(CPUCOUNT, self.pack("I", len(pages)))
        for name, cpus in {"": [], instance: rows}.items():
            options += self.option(BUFFER, self.pack("Q", start) + b"%s\0%s\0" % (name.encode(), clock)
                                   + self.pack("II", PAGE, len(cpus)) + b"".join(cpus))
        return (head + self.pack("Q", len(out)) + out[len(head) + 8:]
                + section(DONE, options + self.option(DONE, bytes(8))) + section(STRINGS, b"section\0"))


def cases():
    S, G, T = Sample, 10**9, 10**12
    ramp = [S(1 * G, 5000), S(2 * G, 6000), S(3 * G, 6500), S(4 * G, 9500)]
    ramps = [ramp, [s._replace(offset=s.offset + 70) for s in ramp]]
    inside = [G, G + G // 2, 2 * G, 2 * G + G // 5, 3 * G + G // 3, 4 * G]
    fixed = [[S(G, 4 * G), S(9 * G, 4 * G)]]
    tsc = {TSC2NSEC: (1 << 30, 31, 0)}  # 2 GHz

    def scaled(frac, *times):  # A guest TSC at 5/4 of the host's, with tsc-offset -9 * T.
        return [[S(time, 9 * T, 5 << (frac - 2), frac) for time in times]]

    for layout in "ABC":
        yield Case("layout-" + layout.lower(), [ramp], [inside, inside], True, layout)
    for layout in "DE":
        yield Case("layout-" + layout.lower(), ramps, [inside, inside], True, layout)
    for name, fmt in (("v6-big-32", Format(6, "none", ">", 4)), ("v7-none", Format(7)),
                      ("v7-zlib", Format(7, "zlib")), ("v7-zstd", Format(7, "zstd")),
                      ("v7-big-32", Format(7, "zstd", ">", 4))):
        yield Case(name, ramps * 2, [inside, [], inside, []], True, format=fmt)
    text_id = b"\nTraceID: %d\n\0"
    text_map = b"Guest guest %d 1\n0 %d\n\0" % (GUEST_ID, FIRST_VCPU_PID)
    yield Case("text-2019", [ramp], [inside], True, "A",
               host={TRACEID: text_id % HOST_ID, GUEST: text_map}, guest={TRACEID: text_id % GUEST_ID})
    yield Case("kvm", fixed, [[2 * G, 8 * G]], host=tsc, guest=tsc)
    yield Case("unsorted", [[ramp[2], ramp[0], ramp[3], ramp[1], S(2 * G, 7777)]], [inside], True)
    stale = {TSC2NSEC: (1 << 30, 31, G)}
    yield Case("tsc-offset-field", fixed, [[2 * G]], host=stale, guest=stale)

    yield Case("scale-direction", [[S(t, 6000, 5, 2) for t in (1000, 9000)]], [[4000]])
    yield Case("scale-intel", scaled(48, T // 2, 2 * T), [[T, T + 1001]])
    yield Case("scale-amd", scaled(32, T // 2, 2 * T), [[T, T + 1001]])
    yield Case("scale-one-sample", scaled(48, 0), [[T]])
    yield Case("scale-stray-frac", [[S(t, 4 * G, 1, 48) for t in (G, 9 * G)]], [[2 * G]])
    yield Case("slope-overflow", [[S(T, 0), S(2 * T, 20 * 10**6)]], [[T + T // 4, T + T // 2]], True)
    yield Case("slope-rounding", [[S(1000, 500), S(2000, 490)]], [[1000, 1100, 1260, 2000]], True)
    yield Case("step-two", [[S(G, 100), S(2 * G, 900)]], [[G + 5, 3 * G]])
    yield Case("step-last", [[S(G, 100), S(2 * G, 500), S(3 * G, 900)]], [[2 * G + 5, 4 * G]])
    yield Case("uneven-counts", [ramp, ramps[1][:3]], [inside, inside[:4]], True, "E-uneven")
    yield Case("instance", fixed, [[2 * G]], instance="extra", format=Format(7))
    slow = {TSC2NSEC: (2684354560, 31, 0)}  # 800 MHz
    yield Case("tsc-big-mult", fixed, [[2 * G]], host=slow, guest=slow)
    yield Case("tsc-host-only", fixed, [[2 * G]], host=tsc)
    yield Case("tsc-differs", fixed, [[2 * G]], host=tsc, guest={TSC2NSEC: (858993459, 31, 0)})
    yield Case("host-offset", fixed, [[2 * G]], host={OFFSET: -G})
    yield Case("host-date", fixed, [[2 * G]], host={DATE: 10**6})
    yield Case("both-date", fixed, [[2 * G]], host={DATE: 10**6}, guest={DATE: 5 * 10**6})

    noisy = [S(G, 5000), S(11 * G - 10**6, 3000), S(11 * G, 5000)]
    yield Case("extrapolate", [noisy], [[12 * G]], True, basis="policy")
    falling = [S(1000, 900), S(2000, 100), S(3000, 100)]
    yield Case("backwards", [falling], [[1990, 2010, 2900]], basis="policy")
    yield Case("cpu-unlisted", fixed, [[2 * G], [3 * G]], basis="policy")
    yield Case("cpu-empty", fixed + [[]], [[2 * G], [3 * G]], basis="policy")
    yield Case("guest-offset", fixed, [[2 * G]], guest={OFFSET: 250}, basis="policy")


def write_case(directory, case):
    """Write the two files and return their rows of expected.tsv."""
    writer, cpus = Writer(case.format), len(case.events)
    clock = b"x86-tsc" if TSC2NSEC in case.host or case.name.startswith("scale") else b"local"
    host = {TRACEID: writer.pack("Q", HOST_ID), GUEST: writer.guest_map(cpus), **case.host}
    guest = {TRACEID: writer.pack("Q", GUEST_ID), **case.guest, TIME_SHIFT: writer.time_shift(case)}
    host_times = [2 * 10**9, 5 * 10**9]
    for role, data in (("host", writer.file(host, clock, [host_times])),
                       ("guest", writer.file(guest, clock, case.events, case.instance))):
        with open(os.path.join(directory, "%s-%s.dat" % (case.name, role)), "wb") as out:
            out.write(data)
    return ([(case.name, "host", 0, raw, to_timeline(raw, case.host), "format") for raw in host_times]
            + [(case.name, "guest", cpu, *times, case.basis)
               for cpu in range(cpus) for times in expected(case, cpu)])


def write_all(directory):
    """Write every case and expected.tsv."""
    os.makedirs(directory, exist_ok=True)
    with open(os.path.join(directory, "expected.tsv"), "w") as out:
        print("case", "file", "cpu", "raw", "expected", "basis", sep="\t", file=out)
        for case in cases():
            for row in write_case(directory, case):
                print(*row, sep="\t", file=out)


def main():
    if len(sys.argv) != 2 or sys.argv[1].startswith("-"):
        sys.exit("usage: clock_cases.py DIR")
    write_all(sys.argv[1])


if __name__ == "__main__":
    main()
