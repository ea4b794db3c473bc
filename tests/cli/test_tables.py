# SPDX-License-Identifier: LGPL-2.1-or-later
"""The analyses' tables fit a terminal."""
import os
import pty
import termios
from concurrent.futures import ThreadPoolExecutor

from support import corpus
from support.analysis import seconds
from support.harness import TestCase, vmshark

COLUMNS = 100


def read_until_closed(terminal):
    text = b""
    try:
        while chunk := os.read(terminal, 1 << 16):
            text += chunk
    except OSError:
        pass
    return text.decode()


def on_terminal(columns, *args):
    reader, writer = pty.openpty()
    termios.tcsetwinsize(writer, (24, columns))
    with ThreadPoolExecutor() as pool, open(reader, "rb"):
        text = pool.submit(read_until_closed, reader)
        with open(writer, "wb"):
            vmshark(*args, stdout=writer)
        return text.result().splitlines()


class Tables(TestCase):
    def check(self, time, *paths):
        for command in (["vcpus"], ["exits"], ["exits", "--by=vcpu"], ["exits", "--by=detail"],
                        ["exits", "--by=task"], ["exits", "--by=function"], ["stalls"],
                        ["stalls", "--at", seconds(time)]):
            with self.subTest(command):
                lines = on_terminal(COLUMNS, *command, *paths)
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

    def test_long_culprit_stays_in_its_row(self):
        args = "stalls", "--top=1", corpus.SAMPLE
        whole = r"^47\.466287 .* hlt +guest2 vCPU 1 \(61\.3% kworker/1:1-28\)$"
        for lines in vmshark(*args).stdout.splitlines(), on_terminal(2 * COLUMNS, *args):
            self.assertRegex(lines[-1], whole)
        row = on_terminal(COLUMNS, "stalls", corpus.SAMPLE)[-20]
        self.assertRegex(row, r"^47\.466287 .* hlt +guest2 vCPU 1 \(61\.3% \w+\.\.\.$")
        self.assertEqual(len(row), COLUMNS)
