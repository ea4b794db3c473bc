# SPDX-License-Identifier: LGPL-2.1-or-later
"""The analyses' tables fit a terminal."""
from support import corpus
from support.analysis import seconds
from support.harness import TestCase, vmshark

COLUMNS = 100


class Tables(TestCase):
    def check(self, time, *paths):
        for command in (["vcpus"], ["exits"], ["exits", "--by=vcpu"], ["exits", "--by=detail"],
                        ["exits", "--by=task"], ["exits", "--by=function"], ["stalls"],
                        ["stalls", "--at", seconds(time)]):
            with self.subTest(command):
                lines = vmshark(*command, *paths).stdout.splitlines()
                self.assertGreater(len(lines), 4)
                self.assertEqual([line for line in lines if len(line) > COLUMNS][:3], [])

    def check_generated(self, *options):
        session = self.generate("--host-cpus=2", "--seconds=0.2", *options)
        self.check(session.truth["start"] + 10**8, session.folder)

    def test_generated(self):
        self.check_generated()

    def test_without_scheduler_events(self):
        self.check_generated("--no-sched")

    def test_real(self):
        self.check(46 * 10**9, corpus.SAMPLE)
