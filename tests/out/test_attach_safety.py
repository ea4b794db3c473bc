# SPDX-License-Identifier: LGPL-2.1-or-later
"""vmshark attach replaces nothing, and leaves nothing behind when it fails."""
import os
import resource
import unittest

from support.harness import FAILED, FLAWED, USAGE, TestCase, events, vmshark


class Safety(TestCase):
    def setUp(self):
        self.session, self.target = self.generate(), self.folder()

    def assert_fails(self, cause, *paths, left=(), **options):
        result = vmshark("attach", *(paths or [self.session.folder]), "-o", self.target,
                         status=FAILED, **options)
        self.assertIn(cause, result.stderr)
        self.assertEqual(result.stdout, "")
        self.assertCountEqual(os.listdir(self.target), left)

    def test_folder_must_be_named(self):
        vmshark("attach", self.session.folder, status=USAGE)

    def test_prints_what_it_wrote(self):
        lines = vmshark("attach", self.session.folder, "-o", self.target).stdout.splitlines()
        self.assertEqual([line.split() for line in lines[1:]],
                         [["host", "reference", f"{self.target}/trace.dat"],
                          ["vm0", "recorded", f"{self.target}/trace-vm0.dat"],
                          ["vm1", "recorded", f"{self.target}/trace-vm1.dat"]])

    def test_existing_target(self):
        (self.target / "trace-vm1.dat").write_text("mine")
        self.assert_fails("exists", left=["trace-vm1.dat"])
        self.assertEqual((self.target / "trace-vm1.dat").read_text(), "mine")

    def test_target_is_a_broken_link(self):
        (self.target / "trace.dat").symlink_to("nowhere")
        self.assert_fails("exists", left=["trace.dat"])

    def test_files_that_share_a_name(self):
        twin = self.session.guests[0].rename(self.folder() / "trace.dat")
        self.assert_fails("share a name", self.session.host, twin)

    @unittest.skipIf(os.geteuid() == 0, "root may write anywhere")
    def test_read_only_folder(self):
        self.target.chmod(0o500)
        self.assert_fails("Permission denied")

    def test_folder_is_a_file(self):
        result = vmshark("attach", self.session.folder, "-o", self.session.host, status=FAILED)
        self.assertIn("cannot create the folder", result.stderr)

    def test_full_disk_after_the_first_file(self):
        limit = 2 * self.session.host.stat().st_size
        os.truncate(self.session.guests[1], 2 * limit)
        self.assert_fails("trace-vm1.dat: cannot write: File too large",
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))

    def test_private_file_stays_private(self):
        self.session.host.chmod(0o600)
        vmshark("attach", self.session.folder, "-o", self.target, umask=0o022)
        self.assertEqual((self.target / "trace.dat").stat().st_mode & 0o777, 0o600)

    def test_file_that_is_cut_short(self):
        os.truncate(self.session.guests[0], self.session.guests[0].stat().st_size - 5000)
        vmshark("attach", self.session.folder, "-o", self.target, status=FLAWED)
        self.assert_same_rows(events(self.target, status=FLAWED),
                              events(self.session.folder, status=FLAWED))
