# SPDX-License-Identifier: LGPL-2.1-or-later
"""vmshark attach replaces nothing, and leaves nothing behind when it fails."""
import os
import random
import resource
import signal
import subprocess
import time
import unittest
from pathlib import Path

from out.small_disk import needs_small_disk, run_on_small_disk
from support.harness import DONE, FAILED, FLAWED, TIMEOUT_S, USAGE, VMSHARK, TestCase, events, vmshark


def has_file_open_in(pid, folder):
    try:
        return any(link.readlink().parent == folder for link in Path(f"/proc/{pid}/fd").iterdir())
    except FileNotFoundError:
        return False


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

    def test_version_7_file_that_is_cut_short(self):
        session = self.generate("--version=7")
        os.truncate(session.guests[0], session.guests[0].stat().st_size - 5000)
        vmshark("attach", session.folder, "-o", self.target, status=(FAILED, FLAWED))
        self.assertNotIn("trace-vm0.dat", os.listdir(self.target))

    def test_copies_of_damaged_files_read_as_the_originals_do(self):
        dice, n_copied = random.Random(1), 0
        for container in ("--version=6", "--compression=zstd"):
            session = self.generate(container, "--guests=1", "--seconds=0.003")
            for path in session.paths * 5:
                whole, target = path.read_bytes(), self.folder()
                at = dice.randrange(len(whole) - 64)
                path.write_bytes(whole[:at] + dice.randbytes(64) + whole[at + 64:])
                with self.subTest(container, file=path.name, at=at):
                    status = vmshark("attach", session.folder, "-o", target, status=(DONE, FAILED, FLAWED)).returncode
                    if status == FAILED:
                        self.assertEqual(os.listdir(target), [])
                    else:
                        n_copied += 1
                        self.assert_same_rows(events(target, "--clock=recorded", status=(DONE, FLAWED)),
                                              events(session.folder, status=(DONE, FLAWED)))
                path.write_bytes(whole)
        self.assertGreater(n_copied, 10)

    @needs_small_disk
    def test_disk_that_is_really_full(self):
        result = run_on_small_disk(self.target, "attach", self.session.folder, "-o", self.target)
        self.assertIn("No space left on device", result.stderr)
        self.assertEqual(result.stdout, "")

    def test_kill_leaves_nothing(self):
        # So much to copy that the signal comes first.
        os.truncate(self.session.host, 4 << 30)
        for number in (signal.SIGINT, signal.SIGKILL):
            with subprocess.Popen([VMSHARK, "attach", self.session.folder, "-o", self.target],
                                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
                while process.poll() is None and not has_file_open_in(process.pid, self.target):
                    time.sleep(0.001)
                process.send_signal(number)
                self.assertEqual(process.wait(TIMEOUT_S), -number)
            self.assertEqual(os.listdir(self.target), [])
