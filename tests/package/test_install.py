# SPDX-License-Identifier: LGPL-2.1-or-later
"""cmake --install: prefixes, DESTDIR and components."""
import json
import unittest
from pathlib import Path

from package.installed import (CMAKE, HAS_WINDOW, MODULES, SAMPLE, SAMPLE_EVENTS, SOURCE,
                               InstallCase, files_under)
from support.harness import BUILD, FAILED, run, vmshark

COMMAND_FILES = {"bin/vmshark", "share/man/man1/vmshark.1",
                 "share/bash-completion/completions/vmshark", f"{SAMPLE}/README.md",
                 *(f"{SAMPLE}/{name}" for name in SAMPLE_EVENTS)}
WINDOW_FILES = {"share/applications/vmshark.desktop", "share/mime/packages/vmshark.xml",
                "share/icons/hicolor/scalable/apps/vmshark.svg",
                *(f"{MODULES}/{name}" for name in
                  ("plugin-vmshark.so", "vmshark-window.so", "vmshark-shim.so", "vmshark-plot"))}
needs_window = unittest.skipUnless(HAS_WINDOW, "VMSHARK_PLUGIN is off")


def without_manual(prefix):
    return {name for name in files_under(prefix) if not name.startswith("share/doc/vmshark/")}


class Install(InstallCase):
    def test_destdir_takes_every_file(self):
        stage, prefix = self.folder(), self.folder() / "absent"
        self.install(prefix=prefix, DESTDIR=stage)
        staged = stage / prefix.relative_to("/")
        self.assertFalse(prefix.exists())
        self.assertEqual(len(files_under(stage)), len(files_under(staged)))
        self.assertEqual(without_manual(staged), COMMAND_FILES | (WINDOW_FILES if HAS_WINDOW else set()))
        self.assertTrue((staged / "share/doc/vmshark/docs/commands.md").is_file())

    def test_the_command_alone_reads_the_sample(self):
        prefix = self.install("--component", "command")
        self.assertEqual(without_manual(prefix), COMMAND_FILES)
        self.assertNotRegex(run("ldd", prefix / "bin/vmshark").stdout, "libQt|libkshark|libGL")
        info = json.loads(run(prefix / "bin/vmshark", "info", "--json", prefix / SAMPLE).stdout)
        self.assertEqual({Path(each["file"]).name: each["events"] for each in info["machines"]},
                         SAMPLE_EVENTS)

    def test_the_command_alone_says_what_the_window_needs(self):
        prefix = self.install("--component", "command")
        for command in [], ["clock", "--plot", prefix / "drift.svg"]:
            result = run(prefix / "bin/vmshark", *command, prefix / SAMPLE, statuses=(FAILED,),
                         env={"QT_QPA_PLATFORM": "offscreen"})
            self.assertIn("vmshark-window", result.stderr)

    def test_the_command_alone_configures_without_cxx_or_qt(self):
        build = self.folder()
        run(CMAKE, "-S", SOURCE, "-B", build, "-DVMSHARK_PLUGIN=OFF", env={"CXX": "/absent/c++"})
        self.assertNotRegex((build / "CMakeCache.txt").read_text(), "CMAKE_CXX_COMPILER:|Qt[56]|KSHARK_")

    def test_debian_has_the_same_version(self):
        name, version = vmshark("--version").stdout.split()
        self.assertEqual((SOURCE / "debian/changelog").read_text().split()[:2], [name, f"({version})"])

    @needs_window
    def test_a_moved_tree_works_through_a_link(self):
        prefix = self.install().rename(self.folder() / "moved: here")
        link = self.folder() / "vmshark"
        link.symlink_to(prefix / "bin/vmshark")
        result = run(link, prefix / SAMPLE, env=self.windowless_kernelshark())
        self.assert_opened_sample(result.stdout, prefix)

    @needs_window
    def test_the_plot_program_is_found(self):
        prefix = self.install()
        run(prefix / "bin/vmshark", "clock", "--plot", prefix / "drift.svg", prefix / SAMPLE)
        self.assertIn("guest2", (prefix / "drift.svg").read_text())

    @needs_window
    def test_nothing_loads_from_the_build(self):
        prefix = self.install()
        for program in prefix / "bin/vmshark", *(prefix / MODULES).iterdir():
            self.assertNotIn(str(BUILD), run("readelf", "--dynamic", program).stdout)
