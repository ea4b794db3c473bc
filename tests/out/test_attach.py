# SPDX-License-Identifier: LGPL-2.1-or-later
"""What every reader finds in the copies of generated sessions and of the clock cases."""
import itertools

from out.copies import SYNC_OPTIONS, AttachCase, by_lane, combo, dump, option_names, stock_records
from support import clock_cases, corpus, trace_cmd
from support.clock_cases import DATE, OFFSET, TSC2NSEC, Case, Sample
from support.harness import FLAWED, events, machines, read_tsv, replace_bytes, vmshark

G = 10**9
NOISE = "--seconds=0.05", "--bias-ns=30000", "--jitter-ns=2000", "--sample-ms=10"
# The ids and sizes that head these options, and an id that no reader knows.
TRACEID_HEAD, TSC2NSEC_HEAD, UNKNOWN_ID = b"\x0b\0\x08\0\0\0", b"\x0e\0\x10\0\0\0", b"\x63\0"


def hide_option(session, head):
    for path in session.paths:
        replace_bytes(path, head, UNKNOWN_ID + head[2:])


def true_map(session):
    return {guest["file"]: [session.machines[guest["host"]]["file"], name, guest["host_tids"]]
            for name, guest in session.machines.items() if "host" in guest}


def by_hand(session, ns_per_tick=1):
    """The options that align guests whose clocks do not drift."""
    for name, guest in session.machines.items():
        if name != "host":
            row = read_tsv(session.folder / f"truth-{name}.tsv")[0]
            yield f"--offset={name}={int(row['true_ns']) - int(int(row['stored']) * ns_per_tick)}"
            yield f"--map={name}={','.join(map(str, guest['host_tids']))}"


class Generated(AttachCase):
    def unsynced(self, *options):
        return self.generate("--no-sync", "--truth-files", "--drift-ppm=0", "--wander-ns=0", *options)

    def test_every_container(self):
        for container, order, instance in itertools.product(
                ("--version=6", "--version=7", "--compression=zstd", "--compression=zlib"),
                ((), ("--big-endian", "--long=4")), ((), ("--instance",))):
            with self.subTest((container, order, instance)):
                session = self.unsynced(container, *order, *instance, "--seconds=0.005")
                folder = self.check(session.folder, *by_hand(session))
                if "zlib" not in container:
                    self.assertEqual(combo(folder), true_map(session))

    def test_clocks(self):
        for options in ((), ("--drift-ppm=-500",), ("--tsc-khz=2445406",), ("--tsc-khz=777777",),
                        ("--scale=1.25",), ("--scale=0.7", "--big-endian"), ("--nested",),
                        ("--nested", "--scale=1.25")):
            for noise in ((), NOISE):
                with self.subTest(options + noise):
                    session = self.generate("--guests=1", *options, *noise)
                    # Ticks that are longer than a nanosecond cannot name every corrected time.
                    coarse = "--tsc-khz=777777" in options and bool(noise)
                    folder = self.check(session.folder, tolerance=int(coarse))
                    self.assertEqual(combo(folder), true_map(session))

    def test_stock_readers_get_the_true_times_of_scaled_and_nested_guests(self):
        session = self.generate("--nested", "--scale=1.25", "--truth-files")
        files = self.attach(session.folder)[1]
        for name in ("vm0", "inner"):
            rows = sorted(read_tsv(session.folder / f"truth-{name}.tsv"), key=lambda row: row["cpu"])
            self.assert_times([record.ts for record in stock_records(files[name]["file"])],
                              [int(row["true_ns"]) for row in rows], 3)

    def test_only_sync_data_changes(self):
        for container in ("--version=6", "--compression=zstd"):
            session = self.generate(container, "--instance", "--lost=2",
                                    "--guests=1", "--tsc-khz=2445406", *NOISE)
            before = [path.read_bytes() for path in session.paths]
            folder = self.attach(session.folder)[0]
            self.assertEqual([path.read_bytes() for path in session.paths], before)
            for path in session.paths:
                for view in (lambda file: trace_cmd.report(file, "--raw-ts"),
                             lambda file: [name for name in option_names(file)
                                           if name not in SYNC_OPTIONS | {"DONE"}],
                             lambda file: dump(file, "--head-page", "--head-event", "--events",
                                               "--kallsyms", "--printk", "--cmd-lines")):
                    self.assert_same_rows(view(folder / path.name), view(path))

    def test_version_6_instances_move_when_the_options_grow_by_a_page(self):
        session = self.unsynced("--instance", "--guests=40", "--vcpus=12", "--seconds=0.001")
        names = [name for name in session.machines if name != "host"]
        folder = self.attach(session.folder, *(f"--offset={name}=0" for name in names))[0]
        self.assertGreater((folder / "trace.dat").stat().st_size, session.host.stat().st_size)
        self.assert_same_rows(trace_cmd.report(folder / "trace.dat"), trace_cmd.report(session.host))

    def test_many_samples(self):
        folder = self.check(self.generate("--nested", "--instance", "--sample-ms=0.05").folder)
        self.assertGreater(len(trace_cmd.samples(folder / "trace-inner.dat")[0]), 256)

    def test_recorded_clock_is_kept_when_asked_for(self):
        session = self.generate(*NOISE)
        folder = self.check("--clock=recorded", session.folder, clocks=["recorded"], warning="rule out")
        self.assertEqual(trace_cmd.samples(folder / "trace-vm0.dat"), trace_cmd.samples(session.guests[0]))

    def test_map_is_filled_in(self):
        session = self.generate("--no-map")
        self.assertEqual(combo(self.check(session.folder)), true_map(session))

    def test_rate_from_the_command_line(self):
        session = self.generate("--tsc-khz=2445406", *NOISE)
        hide_option(session, TSC2NSEC_HEAD)
        self.check("--tsc-khz=2445406", session.folder, tolerance=1)
        self.check(session.folder)

    def test_guest_in_another_unit_than_its_host(self):
        ticks, nanoseconds = self.unsynced("--guests=1", "--tsc-khz=2000000"), self.unsynced("--guests=1")
        for host, guest, ns_per_tick in ((nanoseconds, ticks, 0.5), (ticks, nanoseconds, 1)):
            self.check(host.host, guest.guests[0], *by_hand(guest, ns_per_tick),
                       clocks=["recorded"], warning="^$|rule out")

    def test_trace_ids_come_from_the_content(self):
        def ids(seed):
            session = self.unsynced(f"--seed={seed}")
            hide_option(session, TRACEID_HEAD)
            folder = self.attach(session.folder, *by_hand(session))[0]
            self.assertEqual(combo(folder), true_map(session))
            return [machine["trace_id"] for machine in machines(folder)]

        first = ids(1)
        self.assertEqual(ids(1), first)
        self.assertEqual(len({*first, *ids(2)}), 6)

    def test_copies_of_copies(self):
        for container in ("--version=6", "--compression=zstd"):
            first = self.attach(self.generate(container, "--nested", "--scale=1.25").folder)[0]
            second = self.check(first)
            for path in corpus.traces(first):
                self.assertEqual(option_names(second / path.name), option_names(path))

    def test_guest_that_is_not_aligned_is_copied_as_it_is(self):
        session = self.unsynced()
        folder, files, _ = self.attach("--clock=recorded", session.folder, status=FLAWED)
        self.assertEqual({file["source"] for file in files.values()}, {"none"})
        self.assertEqual((folder / "trace-vm0.dat").read_bytes(), session.guests[0].read_bytes())
        self.assertNotIn("GUEST", option_names(folder / "trace.dat"))

    def test_raw_clock_claims_no_alignment(self):
        aligned = self.attach(self.generate("--scale=1.25").folder)[0]
        folder = self.check("--clock=raw", aligned, clocks=["raw"])
        self.assertNotIn("TimeShift", option_names(folder / "trace-vm0.dat"))
        vmshark("info", "--clock=recorded", folder, status=FLAWED)

    def test_one_guest_leaves_the_others_listed(self):
        session = self.generate()
        folder, files, _ = self.attach("--guest=vm1", session.folder)
        self.assertEqual(files.keys(), {"host", "vm1"})
        (folder / "trace-vm0.dat").symlink_to(session.guests[0])
        self.assertEqual(combo(folder), true_map(session))

    def test_guest_without_its_host(self):
        self.check("--no-peers", self.generate("--scale=1.25").guests[0])


class ClockCases(AttachCase):
    def check_case(self, name, folder, rows):
        copies, files, warnings = self.attach(folder)
        self.assertRegex(warnings, "instances, so not buffer extra$" if name == "instance" else "^$")
        for clock in ("refined", "recorded"):
            self.assertEqual([event["ts"] for event in by_lane(events(f"--clock={clock}", copies))],
                             [row[3] for row in rows])
        for role, file in files.items():
            if "zlib" not in name and (name, role) != ("instance", "guest"):
                dump(file["file"], "--options")
                self.assert_times([record.ts for record in stock_records(file["file"])],
                                  [row[3] for row in rows if row[0] == role], 1)
        return copies

    def write(self, case):
        folder = self.folder()
        return folder, sorted((row[1:5]) for row in clock_cases.write_case(folder, case))

    def test_every_case(self):
        for name, folder, rows in self.clock_cases():
            with self.subTest(name):
                self.check_case(name, folder, rows)

    def test_dates_and_offsets_count_once_in_copies_of_copies(self):
        folder, rows = self.write(Case("all", [[Sample(G, 4 * G)]], [[2 * G]],
                                       host={DATE: 10**6, OFFSET: -1234567}, guest={DATE: 5, OFFSET: 250}))
        self.check_case("all", self.check_case("all", folder, rows), rows)

    def test_events_that_all_lie_between_the_samples(self):
        """Such a clock is copied without a look at the events, unless it steps back or is too steep."""
        for name, span, offsets in (("gentle", G, (0, 7001, -333, 5)), ("back", G, (0, -2 * G, 0, 0)),
                                    ("steep", 1000 * G, (0, G, 3 * G, 4 * G))):
            samples = [Sample((1 + i) * span, 9 * G + offset) for i, offset in enumerate(offsets)]
            times = list(range(span + 1000, 4 * span, span // 7))
            for interpolate in (False, True):
                with self.subTest(name, interpolate=interpolate):
                    folder, _ = self.write(Case(name, [samples], [times], interpolate))
                    self.check("--clock=recorded", folder, clocks=["recorded"])

    def test_scaled_guest_over_hours(self):
        times = list(range(G, 30000 * G, 300 * G + 7))
        self.check_case("long", *self.write(Case("scale-long", [[Sample(0, 9 * G, 5 << 46, 48)]], [times])))

    def test_warns_of_times_before_zero(self):
        folder, _ = self.write(Case("early", [[Sample(G, -4 * G)]], [[2 * G]]))
        self.assertRegex(self.attach(folder)[2], "guest.dat: .* before 0")

    def test_warns_of_a_rate_that_cannot_be_stored(self):
        folder, _ = self.write(Case("scale-slow", [[Sample(G, G)]], [[2 * G]]))
        self.assertRegex(self.attach("--tsc-khz=7", folder)[2], "host.dat: .* off by up to")

    def test_rate_too_slow_for_stock_readers(self):
        rate = {TSC2NSEC: (2147483649, 31, 0)}
        folder, rows = self.write(Case("odd", [[Sample(G, 4 * G)]], [[2 * G]], host=rate))
        _, files, warnings = self.attach(folder)
        self.assertRegex(warnings, "host.dat: trace-cmd .* off by up to 2 ns")
        self.assert_times([record.ts for role in ("guest", "host")
                           for record in stock_records(files[role]["file"])], [row[3] for row in rows], 2)
