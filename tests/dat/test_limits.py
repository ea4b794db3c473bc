# SPDX-License-Identifier: LGPL-2.1-or-later
"""Up to each limit in docs/limits.md a file is read; past it, it is refused soon and in little memory."""
import json
import resource
import struct
import zlib

from support import analysis, clock_cases
from support.clock_cases import BUFFER, CPUCOUNT, DONE as LAST, GUEST, HEADER_INFO, PAGE, TIME_SHIFT
from support.harness import BUILD, DONE, FAILED, FLAWED, TestCase, vmshark
from support.trace_builder import Trace

MIB = 1 << 20
# AddressSanitizer maps terabytes, and is several times slower.
SANITIZED = "VMSHARK_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
CPU_SECONDS = 10 if SANITIZED else 1
WRITER = clock_cases.Writer(clock_cases.Format(7, "zlib"))
option = WRITER.option
ONE_EVENT = WRITER.page([1000])


def section(ident, body, packed=False):
    return struct.pack("<HHIQ", ident, packed, 0, len(body)) + body


def chunks(*packed):
    return struct.pack("<I", len(packed)) + b"".join(packed)


class File:
    """Version 7, with zlib."""

    def __init__(self):
        self.head = b"\x17\x08\x44tracing7\0" + struct.pack("<BBI", 0, 8, PAGE) + b"zlib\0\0"
        self.body, self.options = b"", b""
        for ident, block in enumerate(WRITER.metadata(), HEADER_INFO):
            self.options += option(ident, struct.pack("<Q", self.add(section(ident, block))))

    def add(self, data):
        self.body += data
        return len(self.head) + 8 + len(self.body) - len(data)

    def add_buffer(self, data, n_cpus=1, name="", page_size=PAGE, packed=True, shared=False):
        at = self.add(section(BUFFER, data * (1 if shared else n_cpus), packed))
        rows = b"".join(struct.pack("<IQQ", cpu, at + 16 + (0 if shared else cpu * len(data)), len(data))
                        for cpu in range(n_cpus))
        self.options += option(BUFFER, struct.pack("<Q", at) + name.encode() + b"\0local\0"
                               + struct.pack("<II", page_size, n_cpus) + rows)
        return self

    def add_events(self, n_cpus=1, name=""):
        return self.add_buffer(chunks(WRITER.compress(ONE_EVENT)), n_cpus, name)

    def add_guests(self, n, cpus):
        pairs = b"".join(struct.pack("<Ii", cpu, 5000 + cpu) for cpu in cpus)
        self.options += b"".join(option(GUEST, b"g\0" + struct.pack("<QI", 1 + i, len(cpus)) + pairs) for i in range(n))
        return self

    def content(self, n_sections=1):
        at = self.add(section(LAST, self.options + option(LAST, bytes(8))))
        for _ in range(n_sections - 1):
            at = self.add(section(LAST, option(LAST, struct.pack("<Q", at))))
        return self.head + struct.pack("<Q", at) + self.body


def with_buffers(n, n_cpus=1):
    file = File().add_events(n_cpus)
    for number in range(1, n):
        file.add_events(n_cpus, f"b{number}")
    return file


def version6(n_cpus):
    writer = clock_cases.Writer(clock_cases.Format(6))
    table = writer.file({}, b"local", [[1000]])
    return table.replace(b"\1\0\0\0options  \0", struct.pack("<I", n_cpus) + b"options  \0")


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


class Limits(TestCase):
    def info(self, content, status):
        """Measures CPU time, which does not grow on a busy machine."""
        path = self.folder() / "trace.dat"
        path.write_bytes(content)
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        result = vmshark("info", "--json", "--no-peers", path, status=status, preexec_fn=None if SANITIZED else cap_memory)
        if status != DONE:
            self.assertLess(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, CPU_SECONDS)
            self.assertIn(str(path), result.stderr)
        return result

    def assert_reads(self, content, n_events, status=DONE, message=""):
        result = self.info(content, status)
        self.assertEqual(json.loads(result.stdout)["machines"][0]["events"], n_events)
        self.assertRegex(result.stderr, message or "^")

    def assert_refused(self, content, message):
        self.assertRegex(self.info(content, FAILED).stderr, message)

    def test_cpus(self):
        self.assert_reads(File().add_events(8192).content(), 8192)
        self.assert_refused(File().add_events(8193).content(), "8193 CPUs are beyond the limit of 8192")
        for n_cpus in (8193, 2**32 - 1):
            self.assert_refused(version6(n_cpus), f"{n_cpus} CPUs are beyond the limit of 8192")

    def test_count_of_cpus_that_the_tables_do_not_bear_out(self):
        file = File().add_events()
        file.options += option(CPUCOUNT, struct.pack("<I", 2**31))
        self.assert_reads(file.content(), 1, FLAWED, "beyond the limit of 8192")

    def test_buffers(self):
        self.assert_reads(with_buffers(1024).content(), 1024)
        self.assert_refused(with_buffers(1025).content(), "more buffers than the limit of 1024")
        self.assert_refused(with_buffers(9, 8192).content(), "more CPUs than the limit of 65536")

    def test_guests(self):
        self.assert_reads(File().add_events().add_guests(1, range(8192)).content(), 1)
        self.assert_refused(File().add_events().add_guests(1, range(8193)).content(), "8193 vCPUs are beyond the limit")
        self.assert_refused(File().add_events().add_guests(32769, ()).content(), "GUEST options than the limit of 32768")
        self.assert_refused(File().add_events().add_guests(32768, [8191]).content(), "vCPUs than the limit of 1048576")

    def test_guest_of_1024_vcpus_on_a_host_of_8192_cpus_is_analysed(self):
        host, guest, folder = Trace(n_cpus=8192), Trace(n_cpus=1024, trace_id=clock_cases.GUEST_ID), self.folder()
        for vcpu in range(1024):
            thread = host.task(5000 + vcpu, f"CPU {vcpu}/KVM", 8 * vcpu + 7)
            thread.enter(1000).exit(2000 + vcpu).leave(4000, 600).arrive(5000 + vcpu, 600).enter(7000).exit(8000)
            guest.switch(1500, vcpu, 0, 100 + vcpu)
            guest.switch(7500, vcpu, 100 + vcpu, 0)
        host.add_guest("big", guest, range(5000, 6024), [clock_cases.Sample(1, 0)])
        host.write(folder / "trace.dat")
        guest.write(folder / "trace-big.dat")
        self.assert_same_rows([analysis.pick(row, "vcpu", "host_tid", "guest_ns", "preempted_ns")
                               for row in sorted(analysis.rows("vcpus", folder), key=lambda row: row["vcpu"])],
                              [(vcpu, 5000 + vcpu, 2000 + vcpu, 1000 + vcpu) for vcpu in range(1024)])
        self.assertEqual(analysis.pick(analysis.rows("stalls", folder)[0], "vcpu", "guest_pid", "duration_ns"), (0, 100, 5000))

    def test_sections_of_options(self):
        self.assert_reads(File().add_events().content(4096), 1)
        self.assert_refused(File().add_events().content(4097), "sections of options than the limit of 4096")

    def test_options_that_claim_many_clock_tables(self):
        file = File().add_events()
        file.options += option(TIME_SHIFT, struct.pack("<QII", 1, 1, 8192)) * 50000
        self.assert_reads(file.content(), 1, FLAWED, "fits no known layout")

    def test_page_size(self):
        self.assert_reads(File().add_buffer(ONE_EVENT.ljust(8 * MIB, b"\0"), page_size=8 * MIB, packed=False).content(), 1)
        for size in (0, 32, 16 * MIB, 2**32 - 1):
            content = version6(1)
            self.assert_refused(content[:14] + struct.pack("<I", size) + content[18:], f"a page size of {size} is outside")

    def test_chunk_size(self):
        largest = WRITER.compress(ONE_EVENT.ljust(8 * MIB, b"\0") * 10)
        self.assert_reads(File().add_buffer(chunks(largest), page_size=8 * MIB).content() + bytes(8 * MIB), 10)
        self.assert_refused(File().add_buffer(chunks(largest), page_size=8 * MIB).content(), "the limit for it is")
        for size in (80 * MIB + 1, 2**32 - 1):
            claim = largest[:4] + struct.pack("<I", size) + largest[8:]
            self.assert_refused(File().add_buffer(chunks(claim)).content(), f"claims {size} bytes; the limit is {80 * MIB}")

    def test_many_cpus_with_huge_chunks(self):
        claim = struct.pack("<II", 20, 80 * MIB) + zlib.compress(bytes(PAGE))[:20]
        bomb = WRITER.compress(bytes(80 * MIB))
        for chunk, n_cpus in ((claim, 8192), (bomb, 16)):
            self.assert_refused(File().add_buffer(chunks(chunk), n_cpus, page_size=8 * MIB).content(), f"claims {80 * MIB} bytes")

    def test_chunks_that_unpack_without_end(self):
        bomb = WRITER.compress(ONE_EVENT.ljust(8 * MIB, b"\0"))
        file = File().add_buffer(chunks(*[bomb] * 100), page_size=8 * MIB)
        self.assertIn("the limit for it is", self.info(file.content(), FLAWED).stderr)

    def test_large_pages_that_are_nearly_empty(self):
        chunk = WRITER.compress(ONE_EVENT.ljust(65536, b"\0") * 10)
        self.assert_reads(File().add_buffer(chunks(*[chunk] * 100), page_size=65536).content(), 1000)

    def test_section_that_claims_a_huge_size(self):
        for size in (256 * MIB, 2**32 - 1):
            file = File().add_events()
            at = file.add(section(HEADER_INFO + 2, struct.pack("<II", 8, size) + zlib.compress(b""), True))
            file.options += option(HEADER_INFO + 2, struct.pack("<Q", at))
            self.assert_reads(file.content(), 1, FLAWED, f"event formats: .* claims {size} bytes")

    def test_cpus_that_share_their_data(self):
        file = File().add_buffer(ONE_EVENT * 256, 8192, packed=False, shared=True)
        self.assert_reads(file.content(), 256, FLAWED, "CPU 1: its data at offset .* overlaps another CPU's")
