# SPDX-License-Identifier: LGPL-2.1-or-later
"""Perfetto's own trace processor, from a build of its web page under $VMSHARK_PERFETTO."""
import os
import struct
import subprocess
import unittest
from itertools import count
from pathlib import Path

from support.harness import TIMEOUT_S

FOLDER = os.environ.get("VMSHARK_PERFETTO")
needed = unittest.skipUnless(FOLDER, "VMSHARK_PERFETTO is not set")

# From Perfetto's trace_processor.proto.
APPEND, FINALIZE, QUERY = 1, 2, 3
SEQUENCE, REQUEST, FATAL_ERROR, TRACE_DATA, QUERY_ARGS, APPEND_RESULT, QUERY_RESULT = 1, 2, 5, 101, 103, 201, 203
CELL_NULL, CELL_INTEGER, CELL_REAL, CELL_STRING = 1, 2, 3, 4


def _varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _field(number, value):
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    return _varint(number << 3 | 2) + _varint(len(value)) + value


def _take_varint(data, at):
    value = 0
    for shift in count(0, 7):
        value |= (data[at] & 127) << shift
        at += 1
        if data[at - 1] < 128:
            return value, at


def _values(message, wanted):
    """Of one field. These messages hold only integers and byte strings."""
    at, found = 0, []
    while at < len(message):
        tag, at = _take_varint(message, at)
        value, at = _take_varint(message, at)
        if tag & 7 == 2:
            value, at = message[at:at + value], at + value
        if tag >> 3 == wanted:
            found.append(value)
    return found


def _integers(packed):
    at = 0
    while at < len(packed):
        value, at = _take_varint(packed, at)
        yield value - (value >> 63 << 64)


def _cells(batch):
    kinds, integers, reals, strings = (b"".join(_values(batch, number)) for number in (1, 2, 3, 5))
    sources = {CELL_INTEGER: _integers(integers), CELL_STRING: iter(strings.decode().split("\0")),
               CELL_REAL: (real for real, in struct.iter_unpack("<d", reals))}
    return [None if kind == CELL_NULL else next(sources[kind]) for kind in kinds]


def query(path, *statements):
    """Imports the file, and returns each statement's rows."""
    engine = next(Path(FOLDER).rglob("engine_bundle.js")).parent
    requests = [_field(REQUEST, APPEND) + _field(TRACE_DATA, path.read_bytes()), _field(REQUEST, FINALIZE),
                *(_field(REQUEST, QUERY) + _field(QUERY_ARGS, _field(1, sql.encode())) for sql in statements)]
    stream = b"".join(_field(1, _field(SEQUENCE, number) + request) for number, request in enumerate(requests))
    output = subprocess.run(["node", Path(__file__).with_name("perfetto_engine.js"), engine], input=stream,
                            stdout=subprocess.PIPE, check=True, timeout=TIMEOUT_S).stdout
    tables, cells, width = [], [], 0
    for reply in _values(output, 1):
        results = _values(reply, QUERY_RESULT)
        errors = _values(reply, FATAL_ERROR) + [
            error for result in results + _values(reply, APPEND_RESULT) for error in _values(result, 2)]
        assert not any(errors), errors
        for result in results:
            width = len(_values(result, 1)) or width
            for batch in _values(result, 3):
                cells += _cells(batch)
                if any(_values(batch, 6)):
                    tables.append([tuple(cells[at:at + width]) for at in range(0, len(cells), width)])
                    cells = []
    assert len(tables) == len(statements)
    return tables
