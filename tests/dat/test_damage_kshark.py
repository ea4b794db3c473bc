# SPDX-License-Identifier: LGPL-2.1-or-later
"""Through libkshark, a damaged folder gives the rows that the command lists."""
import os
import unittest

from support import kshark
from support.container import PAGE, Container, patch
from support.harness import FLAWED, PROBE, TestCase, events, replace_bytes


def cut(path):
    os.truncate(path, Container(path.read_bytes()).cpus[1].offset + 3000)


def corrupt_page(path):
    patch(path, Container(path.read_bytes()).cpus[1].offset + PAGE, b"\xff" * 64)


def replacing(old, new):
    return lambda path: replace_bytes(path, old, new)


# libtracecmd would crash on the formats of the last three.
DAMAGE = (("--version=6", cut), ("--compression=zstd", cut), ("--version=7", corrupt_page),
          ("--version=6", replacing(b"header_page\0", b"header_\xffage\0")),
          ("--version=6", replacing(b"pid_t prev_pid;", b"__attribute__(;")),
          ("--version=6", replacing(b"REC->exit_reason", b"REC->exit_rxason")),
          ("--version=7", replacing(b"REC->prev_prio,", b"1/0,\1         ,")))


@unittest.skipUnless(PROBE.exists(), "the plugin is not built")
class Folder(TestCase):
    def test_rows_and_their_text(self):
        for number, (shape, damage) in enumerate(DAMAGE):
            with self.subTest(number):
                session = self.generate("--guests=1", shape)
                damage(session.host)
                rows, texts = kshark.ours(*kshark.stock_plugin("sched_events"), "open", session.folder, "load", "rows", "texts")
                self.assert_same_rows(
                    sorted((row.ts, row.cpu, text.info) for row, text in zip(rows, texts) if row.event != kshark.MISSED),
                    sorted((event["ts"], event["cpu"], event["info"]) for event in events(session.folder, status=FLAWED)))
                self.assertEqual(kshark.MISSED in {row.event for row in rows},
                                 damage is corrupt_page or (damage is cut and shape == "--version=6"))
