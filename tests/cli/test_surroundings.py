# SPDX-License-Identifier: LGPL-2.1-or-later
"""The locale, the time zone, and output that cannot be written."""
import os
import resource
import signal
import sys
from pathlib import Path

from cli import ways
from support.harness import FAILED, USAGE, run, vmshark

TEXTS = [ways.Way(("--help",)), ways.Way(("stalls", "--help")), ways.Way(("--version",))]
WRITERS = [way for way in ways.TEXT + ways.PLOTS if way.output]


class Surroundings(ways.EveryWay):
    def setUp(self):
        super().setUp()
        self.place = ways.write_session(self.folder(), ["été"])[0].parent

    def assert_changes_nothing(self, *environments):
        for way in ways.ALL + TEXTS:
            usual = ways.essence(self.attempt(way, self.place))
            for env in environments:
                with self.subTest(way=way, env=env):
                    self.assertEqual(ways.essence(self.attempt(way, self.place, env=env)), usual)

    def test_locale_with_a_decimal_comma(self):
        if not Path("/usr/share/i18n/locales/de_DE").exists():
            self.skipTest("the package locales is not installed")
        run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", self.home / "de_DE.ISO-8859-1")
        env = {"LOCPATH": self.home, "LC_ALL": "de_DE.ISO-8859-1", "LANGUAGE": "de"}
        script = "import locale; locale.setlocale(locale.LC_ALL, ''); print(locale.str(1.5))"
        self.assertEqual(run(sys.executable, "-c", script, env=env).stdout, "1,5\n")
        self.assert_changes_nothing(env)

    def test_other_locales_and_time_zones(self):
        # Qt knows the second's digits and direction of writing without the C library.
        self.assert_changes_nothing({"LC_ALL": "C", "TZ": "NPT-5:45"},
                                    {"LC_ALL": "ar_EG.UTF-8", "TZ": "NST3:30NDT,M3.2.0,M11.1.0"})

    def test_closed_pipe_ends_quietly(self):
        def check(outcome):
            self.assertEqual(outcome.stderr, "")

        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for prepare in (None, lambda: signal.signal(signal.SIGPIPE, signal.SIG_IGN),
                        lambda: signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])):
            self.each(ways.COMMANDS + TEXTS, check, self.place, stdout=writer, status=-signal.SIGPIPE,
                      preexec_fn=prepare)

    def assert_cannot_write(self, cause, *args, **options):
        self.each(ways.COMMANDS + TEXTS,
                  lambda outcome: self.assertIn(f"cannot write the output: {cause}", outcome.stderr),
                  *args, status=FAILED, **options)

    def test_full_disk(self):
        with open("/dev/full", "wb") as full:
            self.assert_cannot_write("No space left", self.place, stdout=full)
            # More than a buffer holds.
            self.assert_cannot_write("No space left", self.generate().folder, stdout=full)

    def test_closed_streams(self):
        self.assert_cannot_write("Bad file descriptor", self.place, preexec_fn=lambda: os.close(1))
        for way in WRITERS:
            with self.subTest(way):
                self.assertEqual(
                    self.attempt(way, self.place, status=FAILED, preexec_fn=lambda: os.closerange(0, 3)).written,
                    self.attempt(way, self.place).written)

    def test_file_that_cannot_be_finished(self):
        def check(outcome):
            self.assertRegex(outcome.stderr, f"{outcome.way.output[1]}.*File too large")
            self.assertEqual(outcome.written, {})

        self.each(WRITERS, check, self.place, status=FAILED,
                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150, 150)))

    def test_children_are_awaited_under_any_parent(self):
        for way in ways.PLOTS[:1]:
            self.attempt(way, self.place, into=self.place / "absent", status=FAILED,
                         preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))

    def test_overhead_is_refused_where_it_means_nothing(self):
        self.assertIn("--overhead goes with",
                      vmshark("stalls", f"--overhead={ways.CALIBRATION}", self.place, status=USAGE).stderr)
        self.assertNotIn("--overhead", vmshark("stalls", "--help").stdout)

    def test_bad_calibration_is_refused_at_once(self):
        self.each([ways.Way(("vcpus",)), ways.Way(("exits",)), *ways.LAUNCHER],
                  lambda outcome: self.assertRegex(outcome.stderr, r"^vmshark: .*/kernelshark: not a calib"),
                  "--overhead", self.home / "kernelshark", self.place, status=FAILED)
