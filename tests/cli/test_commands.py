# SPDX-License-Identifier: LGPL-2.1-or-later
"""The options, output and exit statuses of info and events."""
import os
import re

from support import corpus, trace_cmd
from support.analysis import seconds
from support.harness import FAILED, USAGE, TestCase, events, machines, names, replace_bytes, vmshark


class Commands(TestCase):
    def setUp(self):
        self.session = self.generate("--lost=2")

    def test_from_and_to_include_both_ends(self):
        listing = events(self.session.folder)
        start, end = listing[len(listing) // 3]["ts"], listing[len(listing) // 2]["ts"]
        for options, low, high in (((f"--from={seconds(start)}",), start, listing[-1]["ts"]),
                                   ((f"--to={seconds(end)}",), 0, end),
                                   (("--from", seconds(start), "--to", seconds(end)), start, end)):
            self.assert_same_rows(events(*options, self.session.folder),
                                  [event for event in listing if low <= event["ts"] <= high])
        self.assertEqual(events("--to=1", self.session.folder), [])

    def test_guest_shows_only_that_machine(self):
        self.assert_same_rows(events("--guest=vm1", self.session.folder),
                              [e for e in events(self.session.folder) if e["machine"] == "vm1"])
        self.assertEqual(names("--guest=vm1", self.session.folder), ["vm1"])
        text = vmshark("info", "--guest=vm1", self.session.folder).stdout
        self.assertEqual(re.findall(r"^(\S+):", text, re.M), ["vm1"])

    def test_text_listing_says_what_json_does(self):
        lines = vmshark("events", self.session.folder).stdout.splitlines()
        self.assert_same_rows(
            [line.split() for line in lines if "DROPPED" not in line],
            [f"{e['machine']} {e['task']}-{e['pid']} [{e['cpu']:03}] {seconds(e['ts'])}: "
             f"{e['event'].split('/')[1]}: {e['info']}".split() for e in events(self.session.folder)])
        self.assertCountEqual(
            [line.rsplit("[")[-1] for line in lines if "DROPPED" in line],
            [f"{loss['events']} " * loss["counted"] + "EVENTS DROPPED]"
             for loss in self.session.machines["host"]["losses"]])

    def test_wrong_usage(self):
        folder = self.session.folder
        for args in ((), ("info",), ("info", "--nonsense", folder), ("events", "--verbose", folder),
                     ("events", "--clock=fast", folder), ("events", "--from=soon", folder),
                     ("events", "--from=2", "--to=1", folder), ("info", "--tsc-khz=0", folder),
                     ("info", "--guest=absent", folder), ("--json", folder)):
            result = vmshark(*args, status=USAGE)
            self.assertEqual(result.stdout, "")
            self.assertRegex(result.stderr, r"^vmshark: .+\n$")

    def test_nothing_usable(self):
        folder = self.folder()
        (folder / "empty.dat").touch()
        (folder / "text.dat").write_text("not a trace\n" * 100)
        os.mkfifo(folder / "pipe.dat")
        for path in (self.folder(), folder / "absent.dat", *folder.iterdir()):
            result = vmshark("info", path, status=FAILED)
            self.assertEqual(result.stdout, "")
            self.assertIn(str(path), result.stderr)

    def test_help_and_version(self):
        self.assertRegex(vmshark("--help").stdout, r"(?s)vmshark info.*vmshark events.*--clock")
        self.assertIn("--verbose", vmshark("info", "--help").stdout)
        self.assertRegex(vmshark("--version").stdout, r"^vmshark \d+\.\d+")

    def test_failed_write(self):
        with open("/dev/full", "w", encoding="utf-8") as full:
            for args in (("info",), ("info", "--json"), ("events",), ("events", "--json"), ("--version",)):
                with self.subTest(args):
                    result = vmshark(*args, self.session.folder, status=FAILED, stdout=full)
                    self.assertIn("cannot write", result.stderr)

    def test_control_characters_stay_text(self):
        replace_bytes(self.session.host, b"vm0\0", b"\x1b[m\0")
        replace_bytes(self.session.host, b"vm1\0", b"\r\x9b\a\0")
        replace_bytes(self.session.host, b"CPU 0/KVM", b"\x1b]0;hi\a\xff\b")
        self.session.guests[0].rename(self.session.folder / "\x1b[2J\n.dat")
        self.session.guests[1].unlink()
        for command in (("info", "--verbose"), ("events",)):
            result = vmshark(*command, self.session.folder)
            self.assertRegex(result.stdout, r"\\x1b\[m")
            self.assertIn(r"\x1b]0;hi\x07\xff\x08", result.stdout)
            self.assertIn(r"\x0d\x9b\x07", result.stderr)
            self.assertEqual(set(re.findall(r"[^ -~\n]", result.stdout + result.stderr)), set())
        self.assertEqual(names(self.session.folder), ["host", "\x1b[m"])
        self.assertIn("\x1b]0;hi\a\ufffd\b", {event["task"] for event in events(self.session.folder)})


class Verbose(TestCase):
    SAMPLES = [(cpu, *sample) for cpu, table in
               enumerate(trace_cmd.samples(corpus.SAMPLE / "trace-guest1.dat")) for sample in table]

    def test_json(self):
        host, guest, _ = machines("--verbose", corpus.SAMPLE)
        self.assertEqual({g["trace_id"]: [vcpu["host_tid"] for vcpu in g["vcpus"]] for g in host["guests"]},
                         {"0x62b23fe4666ae4b8": [168, 169], "0x456412eb16ecf0a3": [217, 218]})
        shift = guest["time_shift"]
        self.assertEqual((shift["host_trace_id"], shift["layout"], shift["interpolate"]),
                         ("0x369a55a40bca924b", "E", False))
        self.assert_same_rows([(s["cpu"], s["time"], s["offset"], s["ratio"], s["fraction_bits"])
                               for s in shift["samples"]], self.SAMPLES)

    def test_text(self):
        def numeric_rows(*options):
            text = vmshark("info", *options, corpus.SAMPLE).stdout
            return {tuple(map(int, row.split())) for row in re.findall(r"^[ \d]+$", text, re.M)}

        self.assertLess({(0, 168), (1, 169), (0, 217), (1, 218), *self.SAMPLES}, numeric_rows("--verbose"))
        self.assertEqual(numeric_rows(), set())
