# SPDX-License-Identifier: LGPL-2.1-or-later
"""Copies of the real recordings."""
from out.copies import AttachCase, combo
from support import corpus
from support.harness import DONE, FLAWED, VMSHARK, machines, run


class Corpus(AttachCase):
    def test_every_session_that_aligns(self):
        for folder in filter(corpus.is_session, corpus.FOLDERS):
            with self.subTest(folder.name):
                if run(VMSHARK, "info", folder, statuses=(DONE, FLAWED)).returncode == FLAWED:
                    self.attach(folder, status=FLAWED)
                    continue
                copies = self.check(folder, warning="^$|rule out")
                if not corpus.is_zlib(folder / "trace.dat"):
                    self.assertEqual(
                        {name: tids for _, name, tids in combo(copies).values()},
                        {guest["name"]: [vcpu["host_tid"] or -1 for vcpu in guest["vcpus"]]
                         for guest in machines(folder) if guest["role"] == "guest"})
