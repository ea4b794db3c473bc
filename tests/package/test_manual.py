# SPDX-License-Identifier: LGPL-2.1-or-later
"""The installed man page, against each command's --help."""
import re

from package.installed import InstallCase, commands, options
from support.harness import run, vmshark


class ManPage(InstallCase):
    def setUp(self):
        page = self.install("--component", "command") / "share/man/man1/vmshark.1"
        self.result = run("man", "--warnings=w", "--local-file", page,
                          env={"MANWIDTH": 100, "LC_ALL": "C", "MANOPT": None})
        self.sections = dict(re.findall(r"^ {3}(\S.*)\n((?: {4}.*\n|\n)*)", self.result.stdout,
                                        re.MULTILINE))

    def options_in(self, *titles):
        tags = re.findall(r"^ {7}(?:(-\w), )?(--[\w-]+)",
                          "".join(self.sections[title] for title in titles), re.MULTILINE)
        return {name for tag in tags for name in tag if name}

    def test_formats_cleanly_with_the_version(self):
        self.assertEqual(self.result.stderr, "")
        self.assertIn(vmshark("--version").stdout.strip(), self.result.stdout)

    def test_has_every_command_with_exactly_its_options(self):
        titles = [title for title in self.sections if title.startswith("vmshark ")]
        self.assertEqual([title.split()[1] for title in titles], ["PATH...", *commands()])
        for title in titles:
            command = title.replace("PATH...", "").split()[1:]
            shared = ["Options of all commands"]
            if "PATH" in title:
                shared.append("Options of commands that take a PATH")
            with self.subTest(title):
                self.assertEqual(self.options_in(title, *shared), options(*command))
