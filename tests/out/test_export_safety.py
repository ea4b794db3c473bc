# SPDX-License-Identifier: LGPL-2.1-or-later
"""vmshark export replaces no trace, and leaves the folder as it was when it fails."""
import os
import resource

from out.exports import ExportCase, read_csv
from out.small_disk import needs_small_disk, run_on_small_disk
from support.harness import FAILED, FLAWED, USAGE, vmshark


class Safety(ExportCase):
    def setUp(self):
        self.session, self.target = self.generate(), self.folder()

    def assert_fails(self, name, cause, *args, status=FAILED, **options):
        before = os.listdir(self.target)
        result = vmshark("export", self.session.folder, "-o", self.target / name, *args, status=status, **options)
        self.assertIn(cause, result.stderr)
        self.assertEqual(result.stdout, "")
        self.assertCountEqual(os.listdir(self.target), before)

    def test_wrong_usage(self):
        self.assertIn("-o FILE", vmshark("export", self.session.folder, status=USAGE).stderr)
        self.assert_fails("out.txt", "out.txt: the name must end in .json or .csv", status=USAGE)
        self.assert_fails("out.csv", "vm0, vm1", "--guest=nobody", status=USAGE)
        self.assert_fails("out.json", "--top", "--top=0", status=USAGE)

    def test_input_under_any_name(self):
        before = self.session.host.read_bytes()
        (self.target / "soft.json").symlink_to(self.session.host)
        (self.target / "hard.csv").hardlink_to(self.session.host)
        for name in ("soft.json", "hard.csv"):
            self.assert_fails(name, f"{name} is a trace")
        vmshark("export", self.target / "hard.csv", "-o", self.target / "hard.csv", status=FAILED)
        self.assertEqual((self.target / "hard.csv").read_bytes(), before)

    def test_target_that_is_no_file(self):
        os.mkfifo(self.target / "pipe.csv")
        (self.target / "folder.json").mkdir()
        for name in ("pipe.csv", "folder.json"):
            self.assert_fails(name, "not a regular file")
        self.assert_fails("absent/out.csv", "absent/out.csv: cannot create it: No such file")

    def test_older_export_is_replaced_through_a_link(self):
        (self.target / "old.csv").write_text("old")
        (self.target / "link.csv").symlink_to("old.csv")
        vmshark("export", self.session.folder, "-o", "link.csv", cwd=self.target)
        self.assert_same_rows(read_csv(self.target / "old.csv"), self.csv(self.session.folder))
        self.assertCountEqual(os.listdir(self.target), ["old.csv", "link.csv"])

    def test_failed_write_keeps_the_older_export(self):
        for name in ("out.csv", "out.json"):
            # The very last byte does not fit.
            limit = self.export(name, self.session.folder).stat().st_size - 1
            (self.target / name).write_text("old")
            self.assert_fails(name, f"{name}: cannot write: File too large",
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
            self.assertEqual((self.target / name).read_text(), "old")

    @needs_small_disk
    def test_full_disk(self):
        result = run_on_small_disk(self.target, "export", self.session.folder, "-o", self.target / "out.json")
        self.assertIn("out.json: cannot write: No space left on device", result.stderr)
        self.assertEqual(result.stdout, "")

    def test_export_of_a_private_file_is_private(self):
        self.assertEqual(self.export("out.csv", self.session.folder, umask=0o022).stat().st_mode & 0o777, 0o644)
        self.session.guests[1].chmod(0o600)
        self.assertEqual(self.export("out.csv", self.session.folder, umask=0o022).stat().st_mode & 0o777, 0o600)

    def test_damaged_input_gives_a_whole_file_and_says_so(self):
        os.truncate(self.session.host, self.session.host.stat().st_size - 5000)
        trace = self.json(self.session.folder, status=FLAWED)
        self.assertIn(str(self.session.host), self.result.stderr)
        self.assertEqual(trace.of_vcpu("vm0", 0, "state")[-1].end, trace.root["to"])
