# SPDX-License-Identifier: LGPL-2.1-or-later
"""The options of the host and the guest of each clock case."""
import struct

from support import clock_cases


def version6_options(path):
    content = path.read_bytes()
    return content.partition(b"options  \0")[2].partition(b"\0\0flyrecord\0")[0]


def seeds(test):
    folder = test.folder()
    for case in clock_cases.cases():
        clock_cases.write_case(folder, case._replace(format=case.format._replace(version=6, compression="none")))
        host, guest = (version6_options(folder / f"{case.name}-{role}.dat") for role in ("host", "guest"))
        yield struct.pack("<BH", case.format.order == ">", len(host)) + host + guest
