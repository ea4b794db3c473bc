# SPDX-License-Identifier: LGPL-2.1-or-later
"""Copies of the real recordings."""
from out.copies import AttachCase, by_lane, combo
from support import corpus
from support.harness import DONE, FLAWED, VMSHARK, events, machines, run, vmshark


class Corpus(AttachCase):
    def check_recording(self, folder):
        applied = run(VMSHARK, "events", folder, statuses=(DONE, FLAWED))
        copies, files, _ = self.attach(folder, status=applied.returncode)
        listing = vmshark("events", copies, status=applied.returncode)
        self.assert_same_rows(listing.stdout.splitlines(), applied.stdout.splitlines())
        if applied.returncode == FLAWED or corpus.is_zlib(folder / "trace.dat"):
            return
        threads = {guest["name"]: [vcpu["host_tid"] or -1 for vcpu in guest["vcpus"]]
                   for guest in machines(folder) if guest["role"] == "guest"}
        self.assertEqual({name: tids for _, name, tids in combo(copies).values()}, threads)
        for name in threads:
            guest = events(f"--guest={name}", folder)
            self.assert_same_rows(events(f"--guest={name}", "--clock=recorded", copies), guest)
            self.assert_stock_shows(files[name]["file"], by_lane(guest))

    def test_every_session(self):
        for folder in filter(corpus.is_session, corpus.FOLDERS):
            with self.subTest(folder.name):
                self.check_recording(folder)
