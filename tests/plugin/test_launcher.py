# SPDX-License-Identifier: LGPL-2.1-or-later
"""vmshark PATH..., against a kernelshark that loads what it is given and opens no window."""
import os
import shlex
from pathlib import Path

from support.harness import (FAILED, PLUGIN, PROBE, SHIM, TestCase, events, json_lines, read_tsv,
                             vmshark)
from support.kshark import Row, Stream

FAKE = f"""#!/bin/sh
[ $# = 4 ] && [ "$1" = -p ] && [ "$3" = -i ] || exit 9
printf '["%s", "%s", "%s"]\\n' "$2" "$(readlink "${{LD_PRELOAD##*:}}")" "$KS_USER_CACHE_DIR"
exec {shlex.quote(str(PROBE))} plugin "$2" open "$4" load streams rows
"""


class Launcher(TestCase):
    def setUp(self):
        self.session = self.generate("--compression=zlib", "--truth-files")
        self.home = self.folder()
        fake = self.home / "kernelshark"
        fake.write_text(FAKE)
        fake.chmod(0o755)
        self.env = {"PATH": f"{self.home}:{os.environ['PATH']}", "HOME": self.home,
                    "DISPLAY": None, "WAYLAND_DISPLAY": None, "QT_QPA_PLATFORM": "offscreen",
                    "XDG_CACHE_HOME": None, "KS_USER_CACHE_DIR": None}

    def launch(self, *args, **options):
        given, streams, rows = json_lines(vmshark(*args, env=self.env, **options).stdout)
        return given, [Path(Stream(*stream).file) for stream in streams], [Row(*row) for row in rows]

    def test_passes_the_plugin_the_shim_and_all_peers(self):
        (plugin, shim, _), files, rows = self.launch("trace-vm1.dat", cwd=self.session.folder)
        self.assertTrue(PLUGIN.samefile(plugin) and SHIM.samefile(shim))
        self.assertEqual(files, self.session.paths)
        self.assertEqual(len(rows), sum(machine["events"] for machine in self.session.truth["files"]))

    def test_passes_the_choice_of_files(self):
        self.assertEqual(self.launch("--no-peers", self.session.host)[1], [self.session.host])
        self.assertEqual(self.launch("--guest=vm1", self.session.folder)[1],
                         [self.session.host, self.session.guests[1]])

    def test_passes_the_clock(self):
        rows = self.launch("--clock=raw", self.session.folder)[2]
        self.assert_same_rows(
            [row.ts for row in rows if row.stream == 1],
            sorted(int(row["stored"]) for row in read_tsv(self.session.folder / "truth-vm0.tsv")))

    def test_passes_the_range(self):
        args = "--from=5000.005", "--to=5000.01", self.session.folder
        self.assert_same_rows([row.ts for row in self.launch(*args)[2]],
                              [event["ts"] for event in events(*args)])

    def test_prepares_settings(self):
        chosen = self.env["KS_USER_CACHE_DIR"] = self.home / "new/settings"
        self.assertEqual(self.launch(self.session.folder)[0][2], str(chosen))
        self.assertTrue(chosen.is_dir())

    def test_spares_root_the_warning_box(self):
        if os.geteuid():
            self.skipTest("only root gets that warning")
        settings = Path(self.launch(self.session.folder)[0][2])
        self.assertTrue(settings.is_relative_to(self.home))
        self.assertIn("noRootWarn=true", (settings / "setting.ini").read_text())

    def assert_refused(self, path, reason, **env):
        result = vmshark(path, status=FAILED, env={**self.env, **env})
        self.assertEqual(result.stdout, "")
        self.assertIn(reason, result.stderr)

    def test_refusals(self):
        self.assert_refused(self.home / "absent.dat", "absent.dat")
        self.assert_refused(self.session.folder, "no display", QT_QPA_PLATFORM=None)
        self.assert_refused(self.session.folder, "cannot run kernelshark", PATH=self.folder())
