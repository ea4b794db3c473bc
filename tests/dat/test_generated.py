# SPDX-License-Identifier: LGPL-2.1-or-later
"""Generated sessions of every shape against the generator's truth."""
import itertools
from collections import Counter

from support.harness import TestCase, events, grouped, machines, read_tsv

# Wander of amplitude A and period P strays from a chord of length h by at most
# A * (2 * pi * h / P) ** 2 / 8: under 5 ns for 1.5 us, 4 s and 100 ms. Rounding adds 2.
ERROR_NS_PER_LEVEL = 7


class Generated(TestCase):
    def check(self, *options):
        with self.subTest(options):
            session = self.generate("--truth-files", *options)
            listing = events(session.folder)
            self.assert_sorted([event["ts"] for event in listing])
            listed = grouped(listing, lambda event: event["machine"])
            described = {machine["name"]: machine for machine in machines(session.folder)}
            self.assertEqual(described.keys(), session.machines.keys())
            for name, truth in session.machines.items():
                self.check_info(described[name], truth)
                self.check_listing(listed[name], truth)
                if name != "host":
                    self.check_times(session, listed[name], truth)
            self.assertEqual((listed["host"][0]["ts"], listed["host"][-1]["ts"]),
                             (session.truth["start"], session.truth["end"]))
            for vcpu in session.truth["vcpus"]:
                self.assertEqual(described[vcpu["guest"]]["vcpus"][vcpu["vcpu"]]["host_cpus"],
                                 vcpu["host_cpus"])

    def check_info(self, machine, truth):
        counted = sum(loss["events"] for loss in truth.get("losses", []) if loss["counted"])
        self.assertEqual(
            (machine["role"], machine["host"], int(machine["trace_id"], 16), machine["events"],
             machine["lost_events"], [vcpu["host_tid"] for vcpu in machine["vcpus"]]),
            ("guest" if "host" in truth else "host", truth.get("host"), int(truth["trace_id"], 16),
             truth["events"], counted, truth.get("host_tids", [])))

    def check_listing(self, listing, truth):
        self.assertEqual(Counter(event["cpu"] for event in listing),
                         Counter(dict(enumerate(truth["events_per_cpu"]))))
        self.assertLessEqual({(str(event["pid"]), event["task"]) for event in listing},
                             {("0", "<idle>"), *truth["tasks"].items()})
        self.assertCountEqual(
            [(event.get("buffer", ""), event["cpu"], event["ts"], event["lost_before"])
             for event in listing if "lost_before" in event],
            [(loss["buffer"], loss["cpu"], loss["after"], loss["events"] if loss["counted"] else None)
             for loss in truth.get("losses", [])])

    def check_times(self, session, listing, truth):
        rows = read_tsv(session.folder / f"truth-{truth['name']}.tsv")
        rows.sort(key=lambda row: int(row["cpu"]))
        pairs = zip(sorted(listing, key=lambda event: event["cpu"]), rows, strict=True)
        worst = max(abs(event["ts"] - int(row["true_ns"])) for event, row in pairs)
        self.assertLessEqual(worst, ERROR_NS_PER_LEVEL * (1 if truth["host"] == "host" else 2))

    def test_every_container(self):
        for container, order, long, instance in itertools.product(
                ("--version=6", "--version=7", "--compression=zstd", "--compression=zlib"),
                ((), ("--big-endian",)), ("--long=4", "--long=8"), ((), ("--instance",))):
            self.check(container, *order, long, *instance, "--lost=2")

    def test_large_pages(self):
        self.check("--page-size=65536")
        self.check("--page-size=131072", "--compression=zstd")

    def test_many_samples_and_blocks(self):
        self.check("--seconds=0.45", "--compression=zstd", "--lost=6")

    def test_clocks(self):
        self.check("--drift-ppm=-500")
        self.check("--tsc-khz=2445406")
        self.check("--tsc-khz=800000")
        self.check("--scale=1.25")
        self.check("--scale=0.7")

    def test_nested_guest(self):
        self.check("--nested")
        self.check("--nested", "--scale=1.25")

    def test_many_guests(self):
        self.check("--guests=12", "--vcpus=3", "--host-cpus=70", "--sparse-vcpu-ids")

    def test_vcpus_that_migrate(self):
        self.check("--guests=3", "--host-cpus=2", "--isa=svm")

    def test_names_missing_from_the_saved_list(self):
        session = self.generate("--seconds=0.1", "--guests=1")
        truth = session.machines["vm0"]
        self.assertEqual({event["pid"]: event["task"] for event in events("--guest=vm0", session.folder)
                          if event["pid"] in truth["unlisted_pids"]},
                         {pid: truth["tasks"][str(pid)] for pid in truth["unlisted_pids"]})
        self.assertTrue(truth["unlisted_pids"])

    def test_guest_option_without_vcpus(self):
        session = self.generate("--no-map")
        guest, = machines("--guest=vm0", session.folder)
        self.assertEqual((guest["sync"], [vcpu["host_tid"] for vcpu in guest["vcpus"]]),
                         ("recorded", session.machines["vm0"]["host_tids"]))
