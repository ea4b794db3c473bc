# SPDX-License-Identifier: LGPL-2.1-or-later
"""What trace-cmd says about a file."""
import re
from collections import namedtuple

from support.clock_cases import Sample
from support.harness import run

NO_GAP = "no gap"
# lost is NO_GAP, the number of events lost before this one, or None if they were not counted.
Record = namedtuple("Record", "buffer cpu ts pid task name info lost")

# Newer versions print the flags after the CPU.
_LINE = re.compile(r"^(?:(\w+): )?(?:"
                   r" *(.*?)-(\d+) +\[(\d+)\](?:[ -]\S+ )? *([\d.]+): (\w+): *"
                   r"| *CPU:(\d+) \[(\d+)? ?EVENTS DROPPED\])", re.M)


def _output(*args):
    return run("trace-cmd", *args).stdout


def report(path, *options):
    text = _output("report", "-t", *options, "-i", path)
    heads = list(_LINE.finditer(text))
    records, gaps = [], {}
    for head, end in zip(heads, [head.start() for head in heads[1:]] + [len(text)]):
        buffer, task, pid, cpu, ts, name, gap_cpu, n_lost = head.groups()
        if gap_cpu:
            gaps[gap_cpu] = n_lost and int(n_lost)
            continue
        records.append(Record(buffer or "", int(cpu), int(ts.replace(".", "")), int(pid), task, name,
                              text[head.end():end].strip(), gaps.pop(str(int(cpu)), NO_GAP)))
    return records


def samples(path):
    """The TIME_SHIFT samples of each CPU."""
    text = _output("dump", "--options", "-i", path)
    rows = (map(int, row) for row in re.findall(r"(-?\d+) (\d+) (\d+) (\d+)\[offset \* scaling", text))
    stored = (Sample(time, offset, ratio, frac) for offset, ratio, frac, time in rows)
    return [[next(stored) for _ in range(int(count))]
            for count in re.findall(r"(\d+) \[samples count for CPU", text)]


def task_state_letters(path):
    """The letter of each bit of sched_switch's prev_state, by the kernel's own print format."""
    line = re.search(r'print fmt: "prev_comm=.*', _output("dump", "--events", "-i", path))[0]
    return {int(bit, 0): letter for bit, letter in re.findall(r'\{ *(\w+), "(\w)" *\}', line)}
