# SPDX-License-Identifier: LGPL-2.1-or-later
"""Print formats for one record, with the text that each must give."""
import struct

from support.clock_cases import MARK_ID

COMMON = (("unsigned short common_type", 0, 2), ("unsigned char common_flags", 2, 1),
          ("unsigned char common_preempt_count", 3, 1), ("int common_pid", 4, 4))
FIELDS = (("int six", 8, 4), ("int zero", 12, 4), ("int minus", 16, 4), ("u8 bytes[4]", 20, 4),
          ("__data_loc char[] word", 24, 4), ("__data_loc u8[] none", 28, 4))
RECORD = struct.pack("<HHIiii4BHHHH4s", MARK_ID, 0, 1, 6, 0, -100000, 1, 2, 3, 4, 32, 4, 35, 0, b"abc")
BARE = "[FAILED TO PARSE] six=6 zero=0 minus=-100000 bytes=ARRAY[01, 02, 03, 04] word=abc none="

SAFE = {
    '"%d", REC->six / 2': "3",
    '"%d", 12 / REC->six': "2",
    '"%d", REC->six * (12 / (2 * 3))': "12",
    '"%d", REC->zero ? REC->six / REC->zero : 7': "7",
    '"%d %d", (REC)->six % 4, (u8)REC->minus': "2 96",
    '"%d", REC->bytes[(REC->six - 4)]': "3",
    '"%.*s", REC->six - 4, __get_str(word)': "ab",
    '"%s", __print_hex(REC->bytes, REC->six - 3)': "01 02 03",
    '"%s", __print_hex(__get_dynamic_array(word), __get_dynamic_array_len(word))': "61 62 63 00",
    '"%s", __print_symbolic(REC->six, { 5, "five" }, { 2 + 4, "six" })': "six",
    '"%s", __print_flags(REC->six, "|", { 1 << 1, "two" }, { 4, "four" }, { 0, ((void *)0) })': "two|four",
    '"%pI4", REC->bytes': "1.2.3.4",
    '"%zu", sizeof(unsigned) * sizeof(long)': "32",
    '"%d", 64 / sizeof(long)': "8",
    '"%d", REC->six / (unsigned long)2': "3",
    '"%d", 12 % (u32)REC->six + 1': "1",
    '"%d", 12 / ((int)(REC->six))': "2",
    '"%d", (REC->six * 10) / (u8)258': "30",
    '"%d", REC->six / (4 / 2)': "3",
    # As siox_get_data.
    '"(%02hhx) [%*phD]", REC->six, (int)REC->six - 3, __get_dynamic_array(word)': "(06) [61-62-63]",
    '"%.*s %hu", 2, __get_str(word), REC->minus': "ab 31072",
}
# Their text depends on libtraceevent's version.
AS_STOCK = (
    '"%.*s %c", REC->six - 4, __get_str(word), 65',
    '"%c %.*s", 65, REC->six - 4, __get_str(word)',
    '"%+d %*d", REC->six, 4, REC->zero',
)
# These lead libtraceevent 1.7.1 to crash, read what it has freed or the record lacks, or pad without end.
UNSAFE = dict.fromkeys((
    '"%d", 1 / 0',
    '"%d", 1000 / HZ',
    '"%d", REC->six / 2 / 4',
    '"%d", 1 / sizeof(long) / 16',
    '"%d", 1 * (2 + REC->six) / 0',
    '"%d", 1 / (0)',
    '"%d", 1 / 2 * 2 - 4',
    '"%d", REC->six / 0',
    '"%d", 12 / (u8)256',
    '"%d", REC->six / (int)REC->zero',
    '"%d", REC->six / REC->zero',
    '"%d", REC->six % REC->zero',
    '"%d", REC->bytes[(REC->minus * 10000)]',
    '"%d", REC->six ? 1 : REC->bytes[1]',
    '"%d", REC->bytes[1][1]',
    '"%d", REC->six ? 1 : sizeof(struct page)',
    '"%zu", sizeof(int)',
    '"%.*s", REC->minus, __get_str(word)',
    '"%hd %.*s", 1, REC->minus, __get_str(word)',
    '"%c %.*s", REC->minus, 2, __get_str(word)',
    '"%c %.*s", 65, REC->minus, __get_str(word)',
    '"%+d %.*s", REC->minus, 2, __get_str(word)',
    '"%999999999d", REC->six',
    '"%ls", __get_str(word)',
    '"%s", __print_hex(REC->bytes, REC->minus)',
    '"%s", __print_hex(__get_str(word), 1)',
    '"%s", __print_array(REC->bytes, 100000000, 4)',
    '"%s", __get_cpumask(none)',
    '"%d", __le16_to_cpup(REC->six)',
    '"%d", ' + "(" * 100000 + "1" + ")" * 100000,
), BARE)


def text(print_format, name="mark", fields=FIELDS):
    lines = ("\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:1;\n" % field if field else "\n" 
             for field in (*COMMON, None, *fields, None))
    return f"name: {name}\nID: {MARK_ID}\nformat:\n{''.join(lines)}print fmt: {print_format}\n"
