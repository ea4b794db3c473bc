# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checking and refining the clocks of generated sessions."""
from support.analysis import between, pick, rows, vcpu_map
from support.harness import USAGE, TestCase, events, grouped, read_tsv, vmshark
from support.truth import Truth, true_times

NOISY = ("--bias-ns=20000", "--jitter-ns=3000", "--outlier-rate=0.04", "--drift-ppm=30")
STEADY = ("--drift-ppm=0", "--wander-ns=0")
MAX_ERROR_NS = 200


def errors(session, guest, *options):
    shown = grouped(events(f"--guest={guest}", session.folder, *options), lambda event: event["cpu"])
    return [event["ts"] - time for cpu, times in true_times(session, guest).items()
            for event, time in zip(shown[cpu], times, strict=True)]


def worst(session, guest, *options):
    return max(map(abs, errors(session, guest, *options)))


class Refining(TestCase):
    def generate(self, *options):
        return super().generate("--guests=1", "--seconds=0.5", "--truth-files", *options)

    def test_noisy_samples(self):
        for seed, options in enumerate((("--seconds=3",), ("--seconds=1", "--sample-ms=10"),
                                        ("--seconds=1", "--tsc-khz=2445406", "--isa=svm"),
                                        ("--seconds=1", "--guests=3", "--instance"),
                                        ("--seconds=1", "--no-sched"), ("--seconds=1", "--lost=10"))):
            with self.subTest(options):
                session = self.generate(*NOISY, f"--seed={seed}", *options)
                verdict = rows("clock", session.folder)[0]
                self.assertEqual(pick(verdict, "source", "outside", "in_doubt"), ("refined", 0, False))
                self.assertGreater(verdict["outside_recorded"], 0)
                # The wander alone has a slope of up to 2.4 ppm.
                self.assertAlmostEqual(verdict["drift_ppm"], 30, delta=2.5)
                self.assertLess(worst(session, "vm0"), MAX_ERROR_NS)

    def test_samples_that_are_far_off(self):
        for bias in (15 * 10**6, 10**9):
            with self.subTest(bias):
                session = self.generate(f"--bias-ns={bias}")
                self.assertEqual(pick(rows("clock", session.folder)[0], "source", "outside"), ("refined", 0))
                self.assertLess(worst(session, "vm0"), MAX_ERROR_NS)

    def test_the_count_of_misplaced_events(self):
        session = self.generate(*NOISY, "--seconds=0.1")
        shown = grouped(events("--guest=vm0", "--clock=recorded", session.folder), lambda e: e["cpu"])
        expected = []
        for vcpu in Truth(session).vcpus:
            gaps = [(stretch.start, stretch.end) for stretch in vcpu.stretches if stretch.complete]
            expected.append(sum(any(start < event["ts"] < end for start, end in gaps)
                                for event in shown[vcpu.number]))
        for clock, key in (("refined", "outside_recorded"), ("recorded", "outside")):
            verdict, = rows("clock", f"--clock={clock}", session.folder)
            self.assertEqual([vcpu[key] for vcpu in verdict["vcpus"]], expected)
            self.assertEqual(pick(verdict, "source", key, "in_doubt"),
                             (clock, sum(expected), clock == "recorded"))

    def test_a_right_clock_is_kept(self):
        for options in ((), ("--lost=30",), ("--lost=30", "--instance"), ("--scale=1.25",)):
            with self.subTest(options):
                session = self.generate(*options)
                self.assert_same_rows(errors(session, "vm0"), errors(session, "vm0", "--clock=recorded"))
                verdict, = rows("clock", session.folder)
                self.assertEqual(pick(verdict, "source", "outside_recorded", "outside"), ("recorded", 0, 0))
                self.assertGreater(verdict["events_checked"], session.machines["vm0"]["events"] / 2)

    def test_times_do_not_depend_on_the_range(self):
        session = self.generate(*NOISY)
        listing = events("--guest=vm0", session.folder)[5000:5010]
        limits = between(listing[0]["ts"], listing[-1]["ts"])
        self.assert_same_rows(events("--guest=vm0", session.folder, *limits), listing)

    def test_a_nested_guest_follows_the_refined_clock_of_its_host(self):
        # Nothing can check the inner guest's own samples, so one bias of the two remains.
        session = self.generate("--nested", "--bias-ns=20000")
        self.assertAlmostEqual(worst(session, "inner", "--clock=recorded"), 40000, delta=MAX_ERROR_NS)
        self.assertAlmostEqual(worst(session, "inner"), 20000, delta=MAX_ERROR_NS)
        self.assertEqual([pick(row, "guest", "source", "in_doubt") for row in rows("clock", session.folder)],
                         [("vm0", "refined", False), ("inner", "recorded", True)])


class ByHand(TestCase):
    def setUp(self):
        self.session = self.generate("--guests=1", "--seconds=0.2", "--truth-files", "--no-sync", *STEADY)
        first = read_tsv(self.session.folder / "truth-vm0.tsv")[0]
        self.offset = int(first["true_ns"]) - int(first["stored"])
        self.tids = self.session.machines["vm0"]["host_tids"]

    def test_a_right_offset_aligns_the_guest_and_finds_its_threads(self):
        given = f"--offset=vm0={self.offset}"
        self.assertEqual(set(errors(self.session, "vm0", given)), {0})
        self.assertEqual(vcpu_map(rows("vcpus", given, self.session.folder)),
                         vcpu_map(self.session.truth["vcpus"]))
        verdict, = rows("clock", given, self.session.folder)
        self.assertEqual(pick(verdict, "offset_ns", "outside", "in_doubt"), (self.offset, 0, False))

    def test_a_wrong_offset_is_kept_and_doubted(self):
        given = f"--offset=vm0={self.offset + 20000}", "--map=vm0=%d,%d" % tuple(self.tids)
        self.assertEqual(set(errors(self.session, "vm0", *given)), {20000})
        verdict, = rows("clock", *given, self.session.folder)
        self.assertTrue(verdict["in_doubt"] and verdict["outside"])

    def test_an_offset_replaces_the_samples(self):
        session = self.generate("--guests=1", "--truth-files", "--bias-ns=20000", *STEADY)
        self.assertEqual(set(errors(session, "vm0", f"--offset=vm0={self.offset + 7}")), {7})

    def test_a_wrong_map_is_kept_and_doubted(self):
        session = self.generate("--guests=1", "--seconds=0.2")
        given = "--map=vm0=%d,%d" % tuple(self.tids[::-1])
        self.assertEqual([row["host_tid"] for row in rows("vcpus", given, session.folder)], self.tids[::-1])
        verdict, = rows("clock", given, session.folder)
        self.assertEqual(pick(verdict, "source", "in_doubt"), ("recorded", True))

    def test_wrong_usage(self):
        for options in (["--offset=vm0"], ["--offset=vm0=soon"], ["--offset=vm7=1"], ["--offset=host=1"],
                        ["--map=vm0=a,b"], ["--map=vm7=1"], ["--offset=vm0=1", "--clock=raw"]):
            with self.subTest(options):
                vmshark("clock", *options, self.session.folder, status=USAGE)
