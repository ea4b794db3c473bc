# SPDX-License-Identifier: LGPL-2.1-or-later
"""Through libkshark: damage, files that change, closed streams, and too little memory."""
import os
import re
import resource

from support.harness import DONE, FAILED, PLUGIN, PROBE, TestCase, json_lines, read_tsv, run
from support.kshark import MISSED, ours, stock

PAGE = 4096
TOLERANCE_NS = 20


def probe(*steps, status=DONE, **options):
    return run(PROBE, "plugin", PLUGIN, *steps, statuses=(status,), **options)


def lanes(rows):
    return sorted((row.cpu, row.ts, row.pid, row.event) for row in rows if row.event != MISSED)


class Trouble(TestCase):
    def setUp(self):
        self.session = self.generate("--truth-files", "--sample-ms=5")

    def assert_true_times(self, rows, guest):
        truth = sorted((int(row["cpu"]), int(row["true_ns"]))
                       for row in read_tsv(self.session.folder / f"truth-{guest}.tsv"))
        self.assertEqual(len(rows), len(truth))
        self.assertLessEqual(max(abs(got[1] - ts) for got, (_, ts) in zip(lanes(rows), truth)),
                             TOLERANCE_NS)

    def test_a_cut_file_in_a_folder_costs_its_last_pages(self):
        whole = lanes(*stock("open", self.session.host, "load", "rows"))
        content = self.session.host.read_bytes()
        self.session.host.write_bytes(content[:-PAGE])
        rows, = ours("open", self.session.folder, "load", "rows")
        host = [row for row in rows if row.stream == 0]
        self.assertEqual([row.cpu for row in host if row.event == MISSED], [3])
        self.assertTrue(0 < len(whole) - len(lanes(host)) < PAGE // 12)
        self.assert_same_rows(lanes(host), whole[:len(lanes(host))])
        self.assertRegex(probe("open", self.session.folder, "load").stderr,
                         rf"trace\.dat: CPU 3: .*offset {len(content) - PAGE}")

    def test_a_folder_with_nothing_usable_is_refused_with_the_cause(self):
        folder = self.folder()
        (folder / "trace.dat").write_bytes(b"PERFILE2" + bytes(PAGE))
        self.assertRegex(probe("open", folder, status=FAILED).stderr, r"trace\.dat: .*perf")

    def test_a_file_that_is_written_over_gives_no_wrong_text(self):
        other = self.generate("--seed=2").host
        before, after = ours("open", self.session.folder, "load", "texts",
                             "overwrite", other, self.session.host, "texts")
        changed = [new.info for old, new in zip(before, after) if new.info != old.info]
        self.assertTrue(all("cannot be read" in info for info in changed), changed[:3])

    def test_a_file_that_is_emptied_loses_its_own_rows(self):
        empty = self.folder() / "empty"
        empty.touch()
        rows, = ours("open", self.session.folder, "load", "overwrite", empty, self.session.guests[0],
                     "load", "rows")
        self.assertEqual({row.stream for row in rows}, {0, 2})
        self.assert_true_times([row for row in rows if row.stream == 2], "vm1")

    def test_a_stream_in_the_middle_is_closed_and_reopened(self):
        beyond, reopened = ours("open", self.session.folder, "load", "close-stream", 1,
                                "load-stream", 2, "rows", "open", self.session.guests[0], "load", "rows")
        self.assert_true_times(beyond, "vm1")
        for stream, guest in (1, "vm0"), (2, "vm1"):
            self.assert_true_times([row for row in reopened if row.stream == stream], guest)


class Memory(TestCase):
    def test_the_suggested_range_loads_under_the_cap(self):
        if b"libasan" in PROBE.read_bytes():
            self.skipTest("the sanitizer reserves terabytes of addresses")
        session = self.generate("--events=2500000", "--compression=zstd")
        listing = self.folder() / "list"
        for limit, megabytes in (resource.RLIMIT_AS, 330), (resource.RLIMIT_DATA, 270):
            def cap(limit=limit, size=megabytes * 10**6):
                os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
                resource.setrlimit(limit, (size, size))

            said = probe("open", session.folder, status=FAILED, preexec_fn=cap).stderr
            start, end = re.search(r"trace\.dat: too large for memory.* --from (\S+) --to (\S+)", said).groups()
            self.assertGreater(float(end) - float(start), 0.5)
            listing.write_text(f"vmshark list\0--from={start}\0--to={end}\0{session.folder}\0")
            streams, = json_lines(probe("open", listing, "load", "streams", preexec_fn=cap).stdout)
            self.assertEqual(len(streams), 3)
