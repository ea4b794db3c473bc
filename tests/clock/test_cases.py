# SPDX-License-Identifier: LGPL-2.1-or-later
"""Guest clocks through the command."""
from support import corpus, trace_cmd
from support.harness import TestCase, events, machines, read_tsv, replace_bytes

# The ids and sizes that head a TSC2NSEC option, and one that no reader knows.
TSC2NSEC, UNKNOWN_OPTION = b"\x0e\0\x10\0\0\0", b"\x63\0\x10\0\0\0"


def times(listing):
    """Each event of the cases prints the time that it was stored with."""
    return sorted((event["machine"], event["cpu"], int(event["info"].removeprefix("raw=")), event["ts"])
                  for event in listing)


class Clocks(TestCase):
    def test_every_case(self):
        for name, folder, rows in self.clock_cases():
            for options in ((), ("--clock=recorded",)):
                with self.subTest(name, options=options):
                    self.assertEqual(times(events(*options, folder)), rows)

    def test_raw_clock_shows_stored_times(self):
        session = self.generate("--truth-files")
        self.assert_same_rows(
            [event["ts"] for event in events("--clock=raw", "--guest=vm1", session.folder)],
            sorted(int(row["stored"]) for row in read_tsv(session.folder / "truth-vm1.tsv")))

    def test_raw_clock_still_applies_tsc2nsec(self):
        ticks = sorted(r.ts for r in trace_cmd.report(corpus.SAMPLE / "trace-guest1.dat", "--raw-ts"))
        self.assert_same_rows(
            [event["ts"] for event in events("--clock=raw", "--guest=guest1", corpus.SAMPLE)],
            [tick * 878170597 >> 31 for tick in ticks])

    def test_tsc_khz_supplies_a_missing_rate(self):
        folder, rows = next(case[1:] for case in self.clock_cases() if case[0] == "scale-intel")
        self.assertEqual({event["unit"] for event in events(folder)}, {"ticks"})
        self.assertEqual({machine["unit"] for machine in machines(folder)}, {"ticks"})
        self.assertEqual({machine["unit"] for machine in machines("--tsc-khz=2445406", folder)}, {"ns"})
        self.assertEqual(times(events("--tsc-khz=2445406", folder)),
                         [(*row[:3], row[3] * 10**6 // 2445406) for row in rows])

    def test_tsc_khz_overrides_neither_a_stored_rate_nor_nanoseconds(self):
        for name, folder, rows in self.clock_cases():
            if name in ("kvm", "layout-e"):
                self.assertEqual(times(events("--tsc-khz=1234567", folder)), rows)

    def test_range_is_in_ticks_where_the_listing_is(self):
        session = self.generate("--tsc-khz=2000000")
        for path in session.paths:
            replace_bytes(path, TSC2NSEC, UNKNOWN_OPTION)
        start = 2 * session.truth["start"]
        listing = events("--guest=host", f"--from={start}", f"--to={start}", session.folder)
        self.assertEqual({(event["ts"], event["unit"]) for event in listing}, {(start, "ticks")})
