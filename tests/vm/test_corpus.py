# SPDX-License-Identifier: LGPL-2.1-or-later
"""vCPUs of the real recordings."""
import re
import unittest
from collections import Counter

from support import corpus
from support.about import RECORDINGS
from support.analysis import pick, rows
from support.harness import TestCase, run


class Corpus(TestCase):
    @unittest.skipUnless(RECORDINGS, "VMSHARK_CORPUS is not set")
    def test_the_hog_is_the_top_culprit_of_its_vcpu(self):
        found, expected = [], []
        for recording in RECORDINGS:
            for hog, cpu in re.findall(r"hog: pid (\d+), comm hog, pinned to host CPU (\d+)", recording.text):
                tid = recording.numbers(rf"host tid (\d+), allowed host CPUs {cpu},")[-1]
                row, = (row for row in rows("vcpus", "--no-peers", recording.host) if row["host_tid"] == tid)
                found.append((recording.name, *pick(row["preempted_by"][0], "tid", "task")))
                expected.append((recording.name, int(hog), "hog"))
        self.assert_same_rows(found, expected)

    def test_exit_counts_equal_those_of_trace_cmd(self):
        hosts = [folder / "trace.dat" for folder in corpus.FOLDERS if corpus.is_session(folder)]
        for host in (host for host in hosts if not corpus.is_zlib(host)):
            with self.subTest(host.parent.name):
                listing = run("trace-cmd", "report", "-N", "-i", host).stdout
                expected = Counter((int(tid), reason) for tid, reason in re.findall(
                    r"-(\d+) +\[\d+\](?: \S+)? +[\d.]+: kvm_exit: .*reason (.+?) rip", listing))
                tids = {pick(row, "guest", "vcpu"): row["host_tid"]
                        for row in rows("vcpus", "--no-peers", host)}
                self.assert_same_rows(
                    sorted(((tids[pick(row, "guest", "vcpu")], row["reason"]), row["count"])
                           for row in rows("exits", "--by=vcpu", "--no-peers", host)),
                    sorted(expected.items()))
