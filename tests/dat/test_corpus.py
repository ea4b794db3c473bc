# SPDX-License-Identifier: LGPL-2.1-or-later
"""The listing of every real recording against trace-cmd report."""
import re
from collections import Counter

from support import corpus, trace_cmd
from support.clock_cases import host_time
from support.harness import TestCase, events, grouped, machines
from support.trace_cmd import NO_GAP, Record

UNKNOWN_TASK = "<...>"
TASK_STATE = re.compile(r"(?<=\] )\S+(?= ==> )")


def as_record(event):
    return Record(event.get("buffer", ""), event["cpu"], event["ts"], event["pid"], event["task"],
                  event["event"].split("/")[1], event["info"].strip(),
                  event.get("lost_before", NO_GAP))


def lanes(records):
    return grouped(records, lambda record: (record.buffer, record.cpu))


def without_leaf_exits(lane):
    """report folds the exit of a function that calls nothing into the line of its entry."""
    return [record for before, record in zip([None] + lane, lane)
            if not (record.name == "funcgraph_exit" and before and before.name == "funcgraph_entry"
                    and before.info.endswith(";"))]


def comparable(record, task_is_known):
    info = TASK_STATE.sub("?", record.info) if record.name == "sched_switch" else record.info
    return record.pid, task_is_known and record.task, record.name, info, record.lost


class Corpus(TestCase):
    def test_files_match_report(self):
        for path in corpus.FILES:
            with self.subTest(path):
                listing = [as_record(event) for event in events("--no-peers", path)]
                self.assert_sorted([record.ts for record in listing])
                if corpus.is_zlib(path):
                    self.check_counts(path, listing)
                else:
                    self.check_report(path, lanes(listing))

    def check_report(self, path, listed):
        reported = lanes(trace_cmd.report(path))
        self.assertEqual(listed.keys(), reported.keys())
        for lane, expected in reported.items():
            got = without_leaf_exits(listed[lane])
            known = [record.task != UNKNOWN_TASK for record in expected]
            self.assert_same_rows(list(map(comparable, got, known)),
                                  list(map(comparable, expected, known)))
            self.assertEqual(len(got), len(expected))
            differing = [i for i, record in enumerate(got) if abs(record.ts - expected[i].ts) > 1]
            if differing:
                self.check_extrapolated(path, lane, got, differing)
        self.check_task_states(path, listed)

    def check_extrapolated(self, path, lane, got, indexes):
        """Beyond the samples, report extends the slope of the last two, however noisy they are."""
        raw = lanes(trace_cmd.report(path, "--raw-ts"))[lane]
        samples = trace_cmd.samples(path)[lane[1]]
        for i in indexes:
            self.assertFalse(samples[0].time <= raw[i].ts <= samples[-1].time, got[i])
            self.assertEqual(got[i].ts, host_time(samples, True, raw[i].ts))

    def check_task_states(self, path, listed):
        """report takes the letters from a fixed table, which fits few kernels."""
        got = [TASK_STATE.search(record.info)[0] for lane in sorted(listed) for record in listed[lane]
               if record.name == "sched_switch"]
        if not got:
            return
        letters = trace_cmd.task_state_letters(path)
        raw = lanes(trace_cmd.report(path, "-R"))
        states = [int(re.search(r"prev_state=(\w+)", record.info)[1], 0)
                  for lane in sorted(raw) for record in raw[lane] if record.name == "sched_switch"]
        self.assert_same_rows(got, [
            ("|".join(letters[bit] for bit in letters if state & bit) or "R")
            + ("+" if state >= 2 * max(letters) else "") for state in states])

    def check_counts(self, path, listing):
        about = (path.parent / "ABOUT.txt").read_text().split(f"== {path.name} ")[1].split("\n==")[0]
        total, first, last = re.search(r"events: (\d+), from (\S+) to (\S+);", about).groups()
        per_cpu = re.findall(r"(\d+):(\d+)", re.search(r"per CPU:.*", about)[0])
        per_event = re.findall(r"^ +(\d+) ([a-z]\w+)$", about, re.M)
        self.assertEqual(len(listing), int(total))
        self.assertAlmostEqual(listing[0].ts, int(first.replace(".", "")), delta=1)
        self.assertAlmostEqual(listing[-1].ts, int(last.replace(".", "")), delta=1)
        self.assertEqual(Counter(record.cpu for record in listing),
                         {int(cpu): int(count) for cpu, count in per_cpu})
        self.assertEqual(Counter(record.name for record in listing),
                         {name: int(count) for count, name in per_event})

    def test_sample_is_as_its_readme_says(self):
        self.assertEqual(
            [(m["name"], m["role"], m["trace_id"], m["events"], m["lost_events"],
              [vcpu["host_tid"] for vcpu in m["vcpus"]]) for m in machines(corpus.SAMPLE)],
            [("host", "host", "0x369a55a40bca924b", 107600, 0, []),
             ("guest1", "guest", "0x62b23fe4666ae4b8", 9661, 0, [168, 169]),
             ("guest2", "guest", "0x456412eb16ecf0a3", 10431, 0, [217, 218])])
