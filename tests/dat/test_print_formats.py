# SPDX-License-Identifier: LGPL-2.1-or-later
"""What would crash libtraceevent is printed as bare fields; all else as its format says."""
import struct

from support import clock_cases, print_formats, trace_cmd
from support.harness import TestCase, events

BPRINT = print_formats.text('"%ps: %s", (void *)REC->ip, REC->fmt', "bprint",
                            (("unsigned long ip", 8, 8), ("const char * fmt", 16, 8), ("u32 buf[]", 24, 0)))
INSTRUCTION = print_formats.text('"%d", REC->len', "kvm_emulate_insn",
                                 (("u64 rip", 8, 8), ("u32 csbase", 16, 4), ("u8 len", 20, 1), ("u8 flags", 21, 1),
                                  ("u8 failed", 22, 1), ("u8 insn[1]", 23, 1)))
COMMON = print_formats.RECORD[:8]


class OneFormat(clock_cases.Writer):
    def __init__(self, system, text, printk):
        super().__init__(clock_cases.Format(7))
        self.system, self.text, self.printk = system, text, printk

    def metadata(self):
        blocks = super().metadata()
        blocks[2] = self.pack("I", 1) + self.system + b"\0" + self.pack("I", 1) + self.sized("Q", self.text)
        blocks[4] = self.sized("I", self.printk)
        return blocks

    def page(self, records):
        body = b"".join(self.pack("I", len(record) // 4) + record for record in records)
        return (self.pack("QQ", 1000, len(body)) + body).ljust(clock_cases.PAGE, b"\0")


class PrintFormats(TestCase):
    def written(self, system, text, *records, printk=""):
        path = self.folder() / "trace.dat"
        path.write_bytes(OneFormat(system, text, printk).file({}, b"local", [records]))
        return path

    def printed(self, *args, **options):
        return [event["info"] for event in events(self.written(*args, **options))]

    def test_each(self):
        for print_format, expected in {**print_formats.SAFE, **print_formats.UNSAFE}.items():
            with self.subTest(print_format[:80]):
                self.assertEqual(self.printed(b"test", print_formats.text(print_format), print_formats.RECORD), [expected])

    def test_as_trace_cmd_prints_them(self):
        for print_format in *print_formats.SAFE, *print_formats.AS_STOCK:
            with self.subTest(print_format):
                path = self.written(b"test", print_formats.text(print_format), print_formats.RECORD)
                (own,), (stock,) = events(path), trace_cmd.report(path)
                self.assertEqual(own["info"].strip(), stock.info)
                self.assertNotIn("FAILED", stock.info)

    def test_field_with_a_quoted_attribute(self):
        field = 'const char __attribute__((btf_type_tag("user"))) * path', 8, 8
        text = print_formats.text('"%lu", (unsigned long)REC->path', "open", (field,))
        self.assertEqual(self.printed(b"test", text, COMMON + struct.pack("<Q", 42)), ["42"])

    def test_printk_with_a_bad_width_spares_the_next(self):
        records = [COMMON + struct.pack("<QQi4s", 1, address, width, b"abc") for address, width in ((16, -1), (16, 2), (32, 0))]
        bad, good, short = self.printed(b"ftrace", BPRINT, *records, printk='0x10 : "%.*s\\n"\n0x20 : "x"\n')
        self.assertRegex(bad, r"^\[FAILED TO PARSE\] ip=1 fmt=0x10 ")
        self.assertEqual((good, short), ("0x1: ab", "0x1: x"))

    def test_printk_with_a_width_beside_a_short(self):
        """The library finds no argument for %hd, so only a width before it is sure to be one."""
        before, after = self.printed(
            b"ftrace", BPRINT, COMMON + struct.pack("<QQi4si", 1, 16, 2, b"abc", 7),
            COMMON + struct.pack("<QQii4s", 1, 32, 7, 2, b"abc"),
            printk='0x10 : "%.*s %hd\\n"\n0x20 : "%hd %.*s\\n"\n')
        self.assertRegex(before, r"^0x1: ab\b")
        self.assertRegex(after, r"^\[FAILED TO PARSE\] ip=1 fmt=0x20 ")

    def test_instruction_longer_than_the_plugin_can_hold(self):
        good, *bad = self.printed(b"kvm", INSTRUCTION, *(COMMON + struct.pack("<QI4B", 7, 0, size, 0, 0, 0x90) for size in (1, 0, 255)))
        self.assertEqual(good, "0:7: 90")
        self.assertEqual([text.split(" flags")[0] for text in bad],
                         [f"[FAILED TO PARSE] rip=7 csbase=0 len={size}" for size in (0, -1)])
