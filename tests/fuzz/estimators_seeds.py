# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scripts under which each estimator finds a clock; see support/clock_script.c."""
REFINE, BOUND, BLIND, NEAR, MARKS, VSOCK, COUNT, MAP, SELECT = range(9)
BEHAVE, GAP, EVENT, SAMPLE, MARK, PACKET, MOVE_HOST, MOVE_GUEST, CHANGE_RATE = range(9)
UNITS_MAY_DIFFER = 8
HAS_SAMPLES, HAS_MARKS, HAS_PACKETS, LENGTHS_DIFFER = 2, 4, 8, 16


def number(bits):
    """About 2 to that power."""
    return [bits, 0]


def behave(lane, flags, seed, rounds=160):
    """Gaps of 4 us to 4 ms."""
    return [lane << 4 | BEHAVE, rounds // 4, 12, 9, 9, flags, seed]


def script(function, flags, *steps):
    return bytes([function, flags, 0, *number(42), *number(36), *(byte for step in steps for byte in step)])


def seeds(_test):
    for function in REFINE, BOUND, BLIND, NEAR, MARKS, COUNT:
        flags = HAS_MARKS if function == MARKS else HAS_SAMPLES
        yield script(function, 1, behave(0, flags, 1))
        yield script(function, 2, behave(0, flags, 1), behave(1, flags, 2))
        yield script(function, 1, behave(0, flags, 1), [MOVE_HOST, *number(22)], behave(0, flags, 2))
        yield script(function, 2, [1 << 4 | MOVE_GUEST, *number(30)], behave(0, flags, 1), behave(1, flags, 2))
        yield script(function, 1 | UNITS_MAY_DIFFER, [CHANGE_RATE, *number(32)], behave(0, flags, 1))
    yield script(VSOCK, 1, behave(0, HAS_PACKETS | LENGTHS_DIFFER, 1))
    yield script(VSOCK, 2, [CHANGE_RATE, *number(18)], behave(0, HAS_PACKETS | LENGTHS_DIFFER, 1, 440),
                 behave(1, HAS_PACKETS, 2))
    yield bytes([MAP, 3, 2, *number(20), *number(10), *number(30), *number(11), 0, 0, 0, 0, 0,
                 *number(0) * 3, *number(10), *number(25), *number(40)])
    yield bytes([SELECT, 1, *number(3), *number(1), *number(2)])
