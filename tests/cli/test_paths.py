# SPDX-License-Identifier: LGPL-2.1-or-later
"""However files are named and placed, every command and the launcher give the same result."""
import ctypes
import os
import re
import shutil

from cli import ways
from support.analysis import rows
from support.harness import FAILED, FLAWED, USAGE, machines, names, vmshark

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 24, 1, 2
NOT_UTF8 = os.fsdecode(b"caf\xe9 \xff")
WAYS = ways.COMMANDS + ways.LAUNCHER


def obey_modes():
    """Even as root. Anyone else has neither capability, and may not drop them."""
    for capability in CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH:
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, capability, 0, 0, 0)


class Paths(ways.EveryWay):
    plain = {}

    def setUp(self):
        super().setUp()
        self.place = self.folder()
        self.host, self.guest = ways.write_session(self.place)
        if not self.plain:
            self.plain.update({way: ways.essence(self.attempt(way, self.place)) for way in ways.ALL})

    def assert_as_plain(self, *args, through=WAYS, says=(), **options):
        def check(outcome):
            self.assertEqual(ways.essence(outcome), self.plain[outcome.way])
            for words in says:
                self.assertEqual(outcome.stderr.count(words), 1, outcome.stderr)

        self.each(through, check, *args, **options)

    def move(self, folder, host, guest):
        folder = self.folder() / folder
        folder.mkdir()
        return self.host.rename(folder / host), self.guest.rename(folder / guest)

    def test_the_plain_result_is_right(self):
        self.assertEqual({m["role"]: m["events"] for m in machines(self.place)}, ways.N_EVENTS)
        stall = self.plain[ways.Way(("stalls", "--json"))][0]["stalls"][0]
        self.assertEqual((stall["guest_task"], stall["by"][0]["task"], stall["duration_ns"]),
                         ("worker", "hog", ways.MS + 10))
        for way in ways.ALL:
            printed, written = self.plain[way]
            self.assertTrue(printed and bool(written) == bool(way.output), way)

    def test_spaces_accents_newlines_and_any_suffix(self):
        host, guest = self.move("mes traces d'été,\n$HOME: 100%s", "hôte\n1.txt", "no suffix")
        self.assert_as_plain(host.parent, through=ways.ALL)
        self.assert_as_plain(guest)
        self.assertEqual([m["file"] for m in machines(guest)], [str(host), str(guest)])

    def test_paths_that_are_not_utf8(self):
        host, _ = self.move(NOT_UTF8, NOT_UTF8 + ".dat", NOT_UTF8 + "\x1b[2J.DAT")
        self.assert_as_plain(host, through=ways.ALL)
        self.assert_as_plain(".", cwd=host.parent, through=ways.LAUNCHER + ways.JSON)

    def test_odd_names_for_what_is_written(self):
        for way in (way for way in ways.TEXT + ways.PLOTS if way.output):
            with self.subTest(way):
                into = self.folder() / f"{NOT_UTF8} é\n"
                into.mkdir()
                outcome = self.attempt(way, self.host, into=into)
                self.assert_harmless(outcome.stdout + outcome.stderr)
                self.assertEqual(ways.essence(outcome), self.plain[way])

    def test_relative_paths(self):
        (self.place / "below").mkdir()
        (self.home / "link").symlink_to(self.place / "below")
        self.assert_as_plain(self.guest.name, cwd=self.place, through=ways.ALL)
        self.assert_as_plain("link/..//", cwd=self.home)

    def test_path_that_starts_with_a_dash(self):
        host, _ = self.move("-", "--json", "-h")
        self.assert_as_plain("--", "--json", "-h", cwd=host.parent, through=ways.ALL)
        self.assertEqual(names("-", cwd=host.parent.parent), ["host", "vm"])

    def test_path_named_like_a_command(self):
        here = self.move("info", "events", "clock")[0].parent
        self.assert_as_plain("info", cwd=here.parent, through=ways.COMMANDS)
        for args in ("./info",), ("--", "info"):
            self.assert_as_plain(*args, cwd=here.parent, through=ways.LAUNCHER)
        self.assertIn("vmshark ./info", vmshark("info", cwd=here.parent, status=USAGE).stderr)

    def test_symlinks(self):
        links = self.folder()
        (links / "latest").symlink_to(os.path.relpath(self.host, links))
        (links / "folder").symlink_to(self.place)
        self.assert_as_plain(links / "latest")
        self.assert_as_plain(links / "folder")

    def test_same_file_twice(self):
        (self.home / "soft").symlink_to(self.guest)
        os.link(self.host, self.home / "hard")
        self.assert_as_plain(self.host, self.guest, self.host, self.home / "soft", self.home / "hard",
                             self.place, self.place)
        self.assertEqual(vmshark("info", self.host, self.host, self.place).stderr, "")

    def test_read_only_folder(self):
        paths = self.host, self.guest, self.place
        for path in paths:
            path.chmod(0o555)
        self.addCleanup(self.place.chmod, 0o700)
        before = [path.stat().st_ctime_ns for path in paths]

        def check(outcome):
            self.assertEqual(ways.essence(outcome), self.plain[outcome.way])

        self.each(ways.ALL, check, ".", cwd=self.place, preexec_fn=obey_modes)
        for way in (way for way in ways.TEXT + ways.PLOTS if way.output):
            with self.subTest(way):
                outcome = self.attempt(way, self.host, into=self.place, status=FAILED, preexec_fn=obey_modes)
                self.assertRegex(outcome.stderr, f"{way.output[1]}.*Permission denied")
        self.assertEqual([path.stat().st_ctime_ns for path in paths], before)

    def test_folder_that_cannot_be_listed(self):
        self.place.chmod(0o111)
        self.addCleanup(self.place.chmod, 0o700)
        self.assert_as_plain(self.host, self.guest, preexec_fn=obey_modes, through=ways.JSON + ways.LAUNCHER)
        self.assertIn(f"{self.place}: Permission denied",
                      vmshark("info", self.place, status=FAILED, preexec_fn=obey_modes).stderr)

    def add_clutter(self):
        (self.place / "notes.txt").write_text("not a trace\n")
        (self.place / "empty.dat").touch()
        (self.place / "perf.data").write_bytes(b"PERFILE2" + bytes(100))
        (self.place / "folder.dat").mkdir()
        (self.place / "dangling.dat").symlink_to("nowhere")
        (self.place / "loop").symlink_to("loop")
        (self.place / "device.dat").symlink_to("/dev/zero")
        (self.place / "secret.dat").touch(0)
        os.mkfifo(self.place / "pipe.dat")
        os.mkfifo(self.place / "pipe")

    def test_clutter_beside_the_traces(self):
        self.add_clutter()
        self.assert_as_plain(self.host, preexec_fn=obey_modes)
        self.assertEqual(vmshark("info", self.host).stderr, "")
        self.assert_as_plain(self.place, preexec_fn=obey_modes,
                             says=("empty.dat: the file is empty", "dangling.dat: No such file",
                                   "secret.dat: Permission denied"))

    def test_broken_trace_beside_the_traces(self):
        (self.place / "cut").write_bytes(self.host.read_bytes()[:14])
        self.assert_as_plain(self.host)
        self.assert_as_plain(self.place, through=ways.COMMANDS, status=FLAWED, says=("/cut: ",))
        self.assert_as_plain(self.place, through=ways.LAUNCHER, says=("/cut: ",))

    def test_copy_beside_the_traces(self):
        shutil.copy(self.guest, self.place / "z-copy.dat")
        self.assert_as_plain(self.host, says=("z-copy.dat",))

    def test_broken_peer_is_named(self):
        self.guest.write_bytes(self.guest.read_bytes()[:14])
        self.each(WAYS, lambda outcome: self.assertRegex(
            outcome.stderr, r"(?s)trace-guest0\.dat: .*cut short.*guest vm .*not found"), self.host)

    def test_what_is_named_must_be_usable(self):
        self.add_clutter()
        for name, cause in (("pipe.dat", "not a regular file"), ("dangling.dat", "No such file"),
                            ("loop", "Too many levels"), ("secret.dat", "Permission denied"),
                            ("folder.dat", "holds no trace"), ("notes.txt", "not a trace-cmd recording")):
            def check(outcome):
                self.assertRegex(outcome.stderr, f"^vmshark: .*{name}: .*{cause}.*\n$")
                self.assertEqual((outcome.stdout, outcome.written), ("", {}))

            self.each(ways.TEXT + ways.LAUNCHER, check, self.place / name, status=FAILED,
                      preexec_fn=obey_modes)

    def test_an_input_is_never_the_output(self):
        for way in (way for way in ways.TEXT + ways.PLOTS if way.output):
            with self.subTest(way):
                host, _ = ways.write_session(self.folder())
                host = host.rename(host.with_name(way.output[1]))
                before = host.read_bytes()
                self.attempt(way, host, into=host.parent, status=(FAILED, USAGE))
                self.assertEqual(host.read_bytes(), before)

    def test_guest_whose_host_is_missing(self):
        def check(outcome):
            self.assertEqual(len(re.findall("host's file .* was not found", outcome.stderr)), 1)
            self.assertTrue(outcome.stdout)

        self.host.unlink()
        self.each(WAYS, check, self.guest)
        self.assertEqual([(m["name"], m["events"]) for m in machines(self.guest)],
                         [("guest0", ways.N_EVENTS["guest"])])
        for command in "vcpus", "exits", "stalls":
            self.assertEqual(rows(command, self.guest), [])
