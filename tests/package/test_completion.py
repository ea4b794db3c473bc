# SPDX-License-Identifier: LGPL-2.1-or-later
"""The installed completion, typed into an interactive bash."""
import os
import subprocess

from package.installed import InstallCase, commands, options
from support.harness import TIMEOUT_S

TAB, INSERT_ALL, LINE_START = "\t", "\x1b*", "\x01"


class Completion(InstallCase):
    def setUp(self):
        self.prefix = self.install("--component", "command")
        self.here = self.folder()
        (self.here / "my traces").mkdir()
        (self.here / "trace.dat").touch()
        (self.here / "$(touch hit).dat").touch()

    def typed(self, keys):
        """The arguments on the line after these keys."""
        script = ('source "$PREFIX/share/bash-completion/completions/vmshark"\n'
                  f"vmshark {keys}{LINE_START}printf '%s\\n' \n")
        result = subprocess.run(
            ["bash", "--norc", "-i"], input=script, cwd=self.here, capture_output=True, text=True,
            env={**os.environ, "PATH": f"{self.prefix}/bin:{os.environ['PATH']}", "TERM": "dumb",
                 "PREFIX": str(self.prefix), "INPUTRC": os.devnull, "HISTFILE": os.devnull},
            start_new_session=True, timeout=TIMEOUT_S, check=True)
        return result.stdout.splitlines()[1:]

    def test_offers_every_command(self):
        self.assertLessEqual({"info", "export", "calibrate"}, set(commands()))
        self.assertEqual(set(self.typed(INSERT_ALL)), {*commands(), *os.listdir(self.here)})
        self.assertEqual(self.typed(f"cal{TAB}"), ["calibrate"])

    def test_offers_exactly_the_options_of_each_command(self):
        for command in [], *([name] for name in commands()):
            with self.subTest(command):
                offered = self.typed(" ".join([*command, f"--{INSERT_ALL}"]))[len(command):]
                self.assertEqual(set(offered), {name for name in options(*command) if len(name) > 2})

    def test_completes(self):
        for keys, words in {
            "info --hea": ["info", "--headers"],
            "vcpus trace.dat --ov": ["vcpus", "trace.dat", "--overhead"],
            "stalls --ov": ["stalls", "--ov"],
            "events --clock ra": ["events", "--clock", "raw"],
            "events --clock=rec": ["events", "--clock=recorded"],
            "exits --by vcpu,d": ["exits", "--by", "vcpu,detail"],
            "tr": ["trace.dat"],
            "info my": ["info", "my traces/"],
            "info \\$": ["info", "$(touch hit).dat"],
            "export -o tr": ["export", "-o", "trace.dat"],
            "exits --overhead=tr": ["exits", "--overhead=trace.dat"],
            "attach -o my": ["attach", "-o", "my traces/"],
            "attach -o tr": ["attach", "-o", "tr"],
            "stalls --from tr": ["stalls", "--from", "tr"],
            "calibrate tr": ["calibrate", "tr"],
        }.items():
            with self.subTest(keys):
                self.assertEqual(self.typed(keys + TAB), words)

    def test_offers_values_straight_after_the_equals_sign(self):
        self.assertEqual(self.typed(f"events --clock={TAB}aw"), ["events", "--clock=raw"])
