# SPDX-License-Identifier: LGPL-2.1-or-later
"""Installs the build, and reads what the command says about itself."""
import os
import re
import shlex
from pathlib import Path

from support.harness import BUILD, PROBE, TestCase, json_lines, run, vmshark
from support.kshark import Stream

CMAKE = os.environ["VMSHARK_CMAKE"]
MODULES = os.environ["VMSHARK_MODULE_DIR"]
HAS_WINDOW = bool(os.environ["KSHARK_VERSION"])
SOURCE = Path(__file__).resolve().parents[2]
SAMPLE = "share/vmshark/two-guests"
# From the sample's README.
SAMPLE_EVENTS = {"trace.dat": 107600, "trace-guest1.dat": 9661, "trace-guest2.dat": 10431}


def commands():
    return re.findall(r"^  vmshark ([a-z]+)  ", vmshark("--help").stdout, re.MULTILINE)


def options(*command):
    """The short and the long names in a command's --help."""
    pairs = re.findall(r"^  (?:(-\w), )?(--[\w-]+)", vmshark(*command, "--help").stdout, re.MULTILINE)
    return {name for pair in pairs for name in pair if name}


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


class InstallCase(TestCase):
    def install(self, *arguments, prefix=None, **env):
        prefix = prefix or self.folder() / "a prefix"
        run(CMAKE, "--install", BUILD, "--prefix", prefix, *arguments, env={"DESTDIR": None, **env})
        return prefix

    def windowless_kernelshark(self):
        """The environment for one that prints its plugin, then the streams that it has loaded."""
        home = self.folder()
        fake = home / "kernelshark"
        fake.write_text("#!/bin/sh\nprintf '\"%s\"\\n' \"$2\"\n"
                        f'exec {shlex.quote(str(PROBE))} plugin "$2" open "$4" load streams\n')
        fake.chmod(0o755)
        return {"PATH": f"{home}:{os.environ['PATH']}", "HOME": home, "XDG_CACHE_HOME": None,
                "KS_USER_CACHE_DIR": None, "QT_QPA_PLATFORM": "offscreen"}

    def assert_opened_sample(self, output, prefix):
        plugin, streams = json_lines(output)
        self.assertEqual(Path(plugin), prefix / MODULES / "plugin-vmshark.so")
        self.assertEqual([Path(Stream(*stream).file) for stream in streams],
                         [prefix / SAMPLE / name for name in SAMPLE_EVENTS])
