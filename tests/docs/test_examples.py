# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual is true: its examples print what it shows, its links lead somewhere, and no option is missing."""
import os
import re
import subprocess
from pathlib import Path

from support.harness import DONE, FLAWED, TIMEOUT_S, VMSHARK, TestCase, vmshark

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CORPUS = os.environ.get("VMSHARK_CORPUS")
RECORDINGS = {path.name: path for path in Path(CORPUS).glob("recordings/*/")} if CORPUS else {}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
# These trace this machine, open sockets, or need a display.
UNSAFE = re.compile(r"\b(sudo|trace-cmd|kernelshark)\b|(?<![\w./-])vmshark +(?!info|events|vcpus|exits|stalls|clock|attach|export|--)")
BROKEN_PIPE = 141


def examples(page):
    """Each console block, as a list of (command, output). A line that starts with > continues a command."""
    for language, block in FENCED.findall(page.read_text()):
        if language == "console":
            steps = re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", block, re.M)
            yield [(command.replace("\n> ", "\n"), output) for command, output in steps]


def can_run(steps):
    """On the recordings in the repository, or those of the corpus."""
    commands = "".join(command for command, _ in steps)
    folders = {word.split("/")[0] for word in commands.split()}
    return not UNSAFE.search(commands) and ("tests/data/" in commands or folders & RECORDINGS.keys())


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    return [re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose(page), re.M)]


def links(page):
    """The local ones, as (file, anchor)."""
    for target in re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, anchor = target.partition("#")
        if "://" not in name:
            yield (page.parent / name).resolve() if name else page, anchor


def options_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))


class Manual(TestCase):
    def scratch(self):
        folder = self.folder()
        (folder / "tests").mkdir()
        for name, target in {"tests/data": ROOT / "tests/data", **RECORDINGS}.items():
            (folder / name).symlink_to(target)
        return folder

    def assert_prints(self, command, expected, folder):
        result = subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=folder, text=True, check=False,
                                env={**os.environ, "PATH": f"{VMSHARK.parent}:{os.environ['PATH']}"},
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                                timeout=TIMEOUT_S)
        self.assertIn(result.returncode, (DONE, FLAWED, BROKEN_PIPE), result.stdout)
        self.assertEqual(result.stdout, expected)

    def test_examples(self):
        self.maxDiff, n_run = None, 0
        for page in PAGES:
            folder = self.scratch()
            for steps in filter(can_run, examples(page)):
                for command, expected in steps:
                    n_run += 1
                    with self.subTest(page.name, command=command):
                        self.assert_prints(command, expected, folder)
        self.assertGreater(n_run, 10)

    def test_nothing_that_touches_this_machine_is_run(self):
        for command in ("vmshark calibrate -o tests/data/x", "vmshark probe --listen > tests/data/x",
                        "vmshark tests/data/two-guests", "sudo vmshark info tests/data/two-guests"):
            self.assertFalse(can_run([(command, "")]), command)

    def test_links(self):
        for page in PAGES + [ROOT / "CHANGELOG.md"]:
            for target, anchor in links(page):
                with self.subTest(page.name, target=target.name):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_readme_lists_every_page(self):
        self.assertEqual(set(PAGES[1:]) - {target for target, _ in links(PAGES[0])}, set())

    def test_reference_has_every_command_and_option(self):
        sections = dict(re.findall(r"^## (.*)\n((?:(?!## ).*\n)*)", prose(ROOT / "docs/commands.md"), re.M))
        common = options_in(sections["Common options"])
        commands = re.findall(r"^  vmshark (\w+)  ", vmshark("--help").stdout, re.M)
        self.assertIn("export", commands)
        for command in [None, *commands]:
            with self.subTest(command):
                usage = vmshark(*filter(None, (command, "--help"))).stdout
                offered = options_in(" ".join(re.findall(r"^  (-\S+(?: --\S+)?)", usage, re.M)))
                section = sections[command or "The window"]
                tabled = options_in(" ".join(re.findall(r"^\| (`-.*?) \|", section, re.M)))
                self.assertIn("--json", offered)
                self.assertEqual(offered - common, tabled - common)
