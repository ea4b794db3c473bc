# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which files make a session, and what they are called."""
import itertools
import shutil

from support.clock_cases import Sample
from support.harness import (FLAWED, USAGE, TestCase, events, grouped, machines, names, replace_bytes,
                             vmshark)
from support.kernel_formats import X86
from support.trace_builder import Trace

ALL = ["host", "vm0", "vm1"]


class OneRecording(TestCase):
    def setUp(self):
        self.session = self.generate("--seconds=0.005")

    def test_any_order_gives_one_listing(self):
        expected = events(self.session.folder)
        for paths in itertools.permutations(self.session.paths):
            self.assert_same_rows(events("--no-peers", *paths), expected)

    def test_any_file_brings_its_peers(self):
        for path in self.session.paths:
            self.assertEqual(names(path), ALL)
            self.assertEqual(names(path.name, cwd=path.parent), ALL)

    def test_inner_guest_brings_its_hosts(self):
        self.assertCountEqual(names(self.generate("--nested").folder / "trace-inner.dat"), ALL + ["inner"])

    def test_no_peers(self):
        self.assertEqual(names("--no-peers", self.session.host), ["host"])
        self.assertEqual(names("--no-peers", self.session.guests[1], self.session.host), ["host", "vm1"])

    def test_peers_beside_a_symlinks_target(self):
        link = self.folder() / "latest.dat"
        link.symlink_to(self.session.host)
        self.assertEqual(names(link), ALL)

    def test_peers_that_are_symlinks(self):
        folder = self.folder()
        for path in self.session.paths:
            (folder / path.name).symlink_to(path.rename(self.folder() / "stored"))
        (folder / "dangling.dat").symlink_to("nowhere")
        self.assertEqual(names(folder / "trace.dat"), ALL)

    def test_file_names_do_not_matter(self):
        folder = self.folder() / "mes traces d'été"
        folder.mkdir()
        renamed = [path.rename(folder / name) for path, name in
                   zip(self.session.paths, ("hôte 1.DAT", "trace.dat", "no suffix"))]
        for path in (folder, *renamed):
            self.assertCountEqual(
                [(m["name"], m["role"], m["file"]) for m in machines(path, env={"LC_ALL": "C"})],
                zip(ALL, ("host", "guest", "guest"), map(str, renamed)))

    def test_read_only_folder_is_left_alone(self):
        paths = [self.session.folder, *self.session.folder.iterdir()]
        for path in paths:
            path.chmod(0o555)
        self.addCleanup(self.session.folder.chmod, 0o700)
        # Root may write in spite of the modes, but that would change these times.
        before = [path.stat().st_ctime_ns for path in paths]
        self.assertEqual(names(self.session.host), ALL)
        self.assertEqual([path.stat().st_ctime_ns for path in paths], before)

    def test_missing_guest(self):
        self.session.guests[0].unlink()
        self.assertEqual(names(self.session.host), ["host", "vm1"])
        self.assertRegex(vmshark("info", self.session.host).stderr, "guest vm0 .*not found")

    def test_missing_host_keeps_the_recorded_clock(self):
        expected = [event for event in events(self.session.folder) if event["machine"] != "host"]
        self.session.host.unlink()
        self.assert_same_rows(events(self.session.folder), expected)
        self.assertRegex(vmshark("info", self.session.guests[0]).stderr, "host's file .*not found")

    def test_guest_option_names_a_guest_before_its_file_does(self):
        replace_bytes(self.session.host, b"vm1\0", b"web\0")
        self.assertEqual(names(self.session.folder), ["host", "vm0", "web"])

    def test_two_guests_of_one_name(self):
        replace_bytes(self.session.host, b"vm1\0", b"vm0\0")
        self.assertEqual(names(self.session.folder), ["host", "vm0", "vm0#2"])
        self.assertEqual(len(events("--guest=vm0#2", self.session.folder)),
                         self.session.machines["vm1"]["events"])

    def test_same_file_twice(self):
        self.assertEqual(names(self.session.host, self.session.host, self.session.folder), ALL)

    def test_copy_is_left_out_with_a_warning(self):
        shutil.copy(self.session.guests[0], self.session.folder / "z-copy.dat")
        self.assertEqual(names(self.session.folder), ALL)
        self.assertIn("z-copy.dat", vmshark("info", self.session.folder).stderr)


class TwoRecordings(TestCase):
    def setUp(self):
        self.first, self.second = (self.generate("--seconds=0.005", f"--seed={n}") for n in (1, 2))

    def share_a_folder(self):
        return [path.rename(self.first.folder / f"second-{path.name}") for path in self.second.paths]

    def test_info_lists_every_session(self):
        moved = self.share_a_folder()
        sessions = {machine["file"]: machine["session"] for machine in machines(self.first.folder)}
        self.assertCountEqual([{sessions[str(path)] for path in paths}
                               for paths in (self.first.paths, moved)], [{1}, {2}])

    def test_other_commands_name_each_host(self):
        moved = self.share_a_folder()
        result = vmshark("events", self.first.folder, status=USAGE)
        self.assertEqual(result.stdout, "")
        self.assertIn(str(self.first.host), result.stderr)
        self.assertIn(str(moved[0]), result.stderr)

    def test_file_picks_its_own_session(self):
        moved = self.share_a_folder()
        self.assertEqual([machine["file"] for machine in machines(moved[1])], list(map(str, moved)))

    def assert_flawed(self, paths, said, unsaid):
        for command in ("info", "events"):
            result = vmshark(command, *paths, status=FLAWED)
            self.assertTrue(result.stdout)
            self.assertIn(said, result.stderr)
            self.assertNotIn(unsaid, result.stderr)

    def test_wrong_peer(self):
        self.second.host.unlink()
        self.assert_flawed((self.first.host, self.second.guests[0]), "wrong peer", "no sync data")

    def test_wrong_peer_whose_own_host_is_at_hand(self):
        result = vmshark("info", self.first.host, self.second.guests[0], status=FLAWED)
        self.assertIn("wrong peer", result.stderr)

    def test_no_sync_data(self):
        apart = self.generate("--no-sync")
        self.assert_flawed(apart.paths, "no sync data", "wrong peer")
        for found in (machines(*reversed(apart.paths), status=FLAWED),
                      machines("--clock=raw", apart.folder)):
            self.assertEqual([(m["name"], m["role"]) for m in found],
                             list(zip(ALL, ("host", "guest", "guest"))))

    def test_file_without_peers_is_alone(self):
        machine, = machines(self.generate("--no-sync").guests[0])
        self.assertEqual((machine["name"], machine["role"]), ("vm0", "alone"))


class HeadersAlone(TestCase):
    def test_many_recordings_in_one_folder(self):
        folder, expected = self.folder(), set()
        for number in range(100):
            host, guest = Trace(X86, trace_id=1000 + number), Trace({}, 1, 2000 + number)
            host.add_guest("vm", guest, [500], [Sample(0, 0)])
            expected.add((str(host.write(folder / f"a{number}")), str(guest.write(folder / f"b{99 - number}"))))
        found = machines("--headers", folder)
        sessions = grouped(found, lambda machine: machine["session"]).values()
        self.assertEqual({tuple(machine["file"] for machine in session) for session in sessions}, expected)
        self.assertEqual([machine["name"] for machine in found], ["host", "vm"] * 100)

    def test_many_guests_of_one_name(self):
        folder, host = self.folder(), Trace(X86)
        for number in range(200):
            guest = Trace({}, 1, 2000 + number)
            host.add_guest("vm", guest, [500 + number], [Sample(0, 0)])
            guest.write(folder / f"{number}.dat")
        host.write(folder / "trace.dat")
        self.assertEqual(names("--headers", folder / "77.dat"),
                         ["host", "vm", *(f"vm#{number}" for number in range(2, 201))])

    def test_files_that_no_id_ties_stay_apart(self):
        found = machines("--headers", self.generate("--no-sync").folder)
        self.assertEqual([(machine["name"], machine["session"]) for machine in found],
                         [("vm0", 1), ("vm1", 2), ("trace", 3)])
