# SPDX-License-Identifier: LGPL-2.1-or-later
"""What vmshark export writes, against the generator's truth and built traces."""
import json
from bisect import bisect_right
from collections import Counter

from out import perfetto
from out.exports import ExportCase, joined
from support import clock_cases, corpus, trace_cmd
from support.analysis import HOG, VCPU, between, pick, report, rows
from support.harness import DONE, FLAWED, grouped, read_tsv
from support.trace_builder import Trace
from support.truth import STOLEN, Truth, clipped, field, totals

SAMPLE = "data/two-guests"
ON_CPU = ("guest", "hypervisor")


def true_rows(intervals):
    return joined((i.start, i.end, i.state, i.cpu if i.state in ON_CPU + STOLEN else None,
                   i.holder if i.state in STOLEN else None) for i in intervals)


def built_host(start=1000, hog="hog"):
    """A vCPU runs for 1001 ns, is preempted for 5000, and runs again."""
    host = Trace()
    host.names[HOG] = hog
    vcpu = host.task(VCPU, "CPU 0/KVM")
    vcpu.arrive(start).enter(start + 7).exit(start + 1008).leave(start + 1100, HOG)
    vcpu.arrive(start + 6100, HOG).enter(start + 6203).exit(start + 7000)
    return host


class Generated(ExportCase):
    def setUp(self):
        self.session = self.generate("--truth-files", "--host-cpus=3", "--sample-ms=2")
        self.truth = Truth(self.session)
        # By then every vCPU has shown its state.
        last = min(vcpu.intervals[-1].end for vcpu in self.truth.vcpus)
        self.start, self.end = last - 12_000_001, last - 1_000_003
        self.args = (self.session.folder, *between(self.start, self.end))

    def test_csv_states(self):
        found = grouped(self.csv(*self.args), lambda row: pick(row, "guest", "vcpu", "host_tid"))
        self.assertEqual(list(found), [(v.guest, v.number, v.tid) for v in self.truth.vcpus])
        for vcpu, own in zip(self.truth.vcpus, found.values()):
            self.assert_same_rows(
                joined(pick(row, "start_ns", "end_ns", "state", "host_cpu", "holder_tid") for row in own),
                true_rows(clipped(vcpu.intervals, self.start, self.end)))
            for row in own:
                self.assertEqual(row["duration_ns"], row["end_ns"] - row["start_ns"])
                thief = self.truth.by_tid.get(row["holder_tid"])
                self.assertEqual(row["holder_guest"], thief and thief.guest)

    def test_csv_exits_and_victims(self):
        found = grouped(self.csv(*self.args), lambda row: row["host_tid"])
        for vcpu in self.truth.vcpus:
            for row in found[vcpu.tid]:
                expected = (None, None, None)
                if row["state"] != "guest":
                    stretch = vcpu.stretches[bisect_right(vcpu.stretches, row["start_ns"], key=lambda s: s.start) - 1]
                    rests = row["state"] == "idle" or row["part"] == "polling"
                    expected = (stretch.reason, stretch.detail, None if rests else vcpu.victim(stretch))
                self.assertEqual(pick(row, "exit_reason", "exit_detail", "guest_pid"), expected, row)

    def test_json_states_and_exits(self):
        trace = self.json(*self.args)
        self.assertEqual(trace.processes, ["host", "vm0", "vm1"])
        for vcpu in self.truth.vcpus:
            self.assert_same_rows(
                joined((s.start, s.end, s.name, s.args.get("host_cpu"), s.args.get("holder_tid"))
                       for s in trace.of_vcpu(vcpu.guest, vcpu.number, "state")),
                true_rows(clipped(vcpu.intervals, self.start, self.end)))
            self.assert_same_rows(
                [(s.start, s.end, s.name, s.args.get("detail"))
                 for s in trace.of_vcpu(vcpu.guest, vcpu.number, "exits")],
                [s[:4] for s in clipped(vcpu.stretches, self.start, self.end)])

    def test_host_cpus(self):
        trace = self.json(*self.args)
        switches = grouped((r for r in trace_cmd.report(self.session.host, "-R") if r.name == "sched_switch"),
                           lambda record: record.cpu)
        for cpu, own in switches.items():
            ends = [record.ts for record in own[1:]] + [self.end]
            self.assert_same_rows(
                [(s.start, s.end, s.args["task_pid"]) for s in trace.tracks["host", f"CPU {cpu} tasks"]],
                joined((max(r.ts, self.start), min(end, self.end), field(r, "next_pid"))
                       for r, end in zip(own, ends) if field(r, "next_pid")))

    def test_guest_cpus(self):
        trace = self.json(*self.args)
        for vcpu in self.truth.vcpus:
            expected = joined(run[:3] for run in clipped(vcpu.tasks, self.start, self.end) if run.state)
            found = trace.tracks[vcpu.guest, f"CPU {vcpu.number} tasks"]
            self.assert_same_rows([s.args["task_pid"] for s in found], [pid for _, _, pid in expected])
            for got, (start, end, _) in zip(found, expected):
                self.assertLess(max(abs(got.start - start), abs(got.end - end)), 1000)

    def test_stalls_are_those_that_the_command_lists(self):
        trace = self.json(*self.args, "--top=7")
        self.assertCountEqual(
            [(guest, track, s.start, s.end, s.name, s.args["lost_ns"], s.args["guest_task"])
             for (guest, track), slices in trace.tracks.items() if track.endswith("stalls") for s in slices],
            [(s["guest"], f"vCPU {s['vcpu']} stalls", max(s["resumed"], self.start), min(s["end"], self.end),
              f"stall: {s['cause']}", s["duration_ns"], f"{s['guest_task']}-{s['guest_pid']}")
             for s in rows("stalls", *self.args, "--top=7")])

    def test_steal_counter(self):
        trace = self.json(*self.args)
        for vcpu in self.truth.vcpus:
            points = trace.counters[vcpu.guest, f"vCPU {vcpu.number} steal %"]
            self.assertEqual(points[0][0], self.start)
            self.assertGreater(len(points), 2)
            for (start, share), (end, _) in zip(points, points[1:] + [(self.end, 0)]):
                times = totals(clipped(vcpu.intervals, start, end))
                self.assertAlmostEqual(float(share), 100 * sum(times[s] for s in STOLEN) / (end - start),
                                       delta=0.0051)

    def test_one_guest(self):
        self.assertEqual(self.json(*self.args, "--guest=vm1").processes, ["host", "vm1"])
        self.assertEqual(self.json(*self.args, "--guest=host").processes, ["host"])
        self.assertEqual({row["guest"] for row in self.csv(*self.args, "--guest=vm1")}, {"vm1"})

    def test_guests_that_were_not_traced(self):
        trace = self.json(self.session.host, "--no-peers", "--guest=vm1")
        self.assertEqual(trace.processes, ["host", "vm1"])
        self.assertEqual([track for process, track in trace.tracks if process == "vm1"],
                         [f"vCPU {n} {kind}" for n in (0, 1) for kind in ("state", "exits", "stalls")])

    def test_raw_clock_leaves_guest_tasks_unknown(self):
        trace = self.json(*self.args, "--clock=raw")
        self.assertEqual(trace.tracks["vm0", "CPU 0 tasks"], [(self.start, self.end, "unknown", {})])
        self.assertEqual([name for _, name in trace.counters if "offset" in name], [])

    def test_range_of_no_length(self):
        moment = (self.session.folder, *between(self.start, self.start))
        self.assertEqual(self.csv(*moment), [])
        self.assertEqual(self.json(*moment).tracks["vm0", "vCPU 0 state"], [])


class Shapes(ExportCase):
    def assert_adds_up(self, *args, **options):
        """Both formats give each vCPU the times that `vcpus` does, with nothing left over."""
        summary = report("vcpus", *args, **options)
        table, trace = self.csv(*args, **options), self.json(*args, **options)
        note = " (times are ticks)" * (summary["unit"] == "ticks")
        unrecorded = trace.root["from"] - summary["from"] + summary["to"] - trace.root["to"]
        self.assertTrue(summary["vcpus"])
        for vcpu in summary["vcpus"]:
            expected = {state: vcpu[f"{state}_ns"] for state in
                        ON_CPU + STOLEN + ("idle", "blocked", "outside", "unknown") if vcpu[f"{state}_ns"]}
            in_csv = Counter()
            for row in table:
                if pick(row, "guest", "vcpu") == pick(vcpu, "guest", "vcpu"):
                    in_csv[row["state"]] += row[f"duration_{summary['unit']}"]
            self.assertEqual(in_csv, expected)
            in_json = totals(trace.of_vcpu(vcpu["guest"] + note, vcpu["vcpu"], "state"), lambda s: s.name)
            self.assertEqual(in_json + Counter(unknown=unrecorded), expected)
        return trace

    def test_real_recording(self):
        self.assert_adds_up(SAMPLE, "--to=46")

    def test_longest_stall_of_every_recording(self):
        for folder in filter(corpus.is_session, corpus.FOLDERS):
            with self.subTest(folder.name):
                start = report("stalls", folder, "--top=1", status=(DONE, FLAWED))["stalls"][0]["start"]
                self.assert_adds_up(folder, *between(start - 10**7, start + 4 * 10**7), status=(DONE, FLAWED))

    def test_widest_range(self):
        table = self.csv(self.generate().folder, "--from=-9999999999", "--to=9999999999")
        self.assertEqual(sum(row["duration_ns"] for row in table), 4 * 2 * (2**62 - 1))

    def test_nested(self):
        self.assertEqual(self.assert_adds_up(self.generate("--nested").folder).processes,
                         ["host", "vm0", "vm1", "inner"])

    def test_lost_events_are_unknown(self):
        trace = self.assert_adds_up(self.generate("--lost=4").folder)
        self.assertIn("unknown", [s.name for (process, _), slices in trace.tracks.items()
                                  if process == "host" for s in slices[1:-1]])
        self.assertIn(100, [share for _, share in trace.counters["vm0", "vCPU 0 unknown %"]])

    def test_steal_that_cannot_be_told_has_no_counter(self):
        trace = self.assert_adds_up(self.generate("--no-sched").folder)
        self.assertEqual([name for _, name in trace.counters if "steal" in name], [])

    def test_guest_that_is_not_aligned(self):
        host, stranger = self.generate("--no-sync"), self.generate("--no-sync", "--seed=2")
        trace = self.json(host.host, stranger.guests[0], status=FLAWED)
        self.assertEqual([s.name for s in trace.tracks["vm0", "CPU 0 tasks"]], ["unknown"])

    def test_clock_offset(self):
        session = self.generate("--truth-files", "--drift-ppm=300", "--wander-ns=0")
        points = self.json(session.folder).counters["vm0", "vCPU 1 clock offset ns"]
        records = [r for r in trace_cmd.report(session.guests[0], "--raw-ts") if r.cpu == 1]
        times = [int(row["true_ns"]) for row in read_tsv(session.folder / "truth-vm0.tsv") if row["cpu"] == "1"]
        checked = [(time, record.ts) for time, record in zip(times, records, strict=True) if time >= points[0][0]]
        self.assertGreater(len(checked), 100)
        for time, stored in checked:
            _, offset = points[bisect_right(points, time, key=lambda point: point[0]) - 1]
            self.assertAlmostEqual(offset, time - stored, delta=20)

    def test_summary(self):
        path = self.export("OUT.Csv", self.generate().folder, "--json")
        self.assertEqual(pick(json.loads(self.result.stdout), "file", "records", "bytes"),
                         (str(path), path.read_text().count("\n") - 1, path.stat().st_size))


class Built(ExportCase):
    def write(self, host):
        return host.write(self.folder() / "trace.dat")

    def assert_built_times(self, trace, start, process=f"vm-{VCPU}"):
        self.assertEqual([(s.start - start, s.end - start, s.name) for s in trace.of_vcpu(process, 0, "state")],
                         [(0, 7, "hypervisor"), (7, 1008, "guest"), (1008, 1100, "hypervisor"),
                          (1100, 6100, "preempted"), (6100, 6203, "hypervisor"), (6203, 7000, "guest")])

    def test_times_survive_doubles(self):
        for start in (1000, 2**50 - 7001, 1_700_000_000_123_456_789):
            with self.subTest(start):
                trace = self.json(self.write(built_host(start)), "--from=0", "--to=4000000000")
                self.assert_built_times(trace, start)
                events = [e for e in trace.root["traceEvents"] if e["ph"] == "X"]
                for event in events:
                    self.assertEqual(round(float(event["ts"]) * 1000), event["ts"] * 1000)
                    for rounding in (round, int):
                        self.assertEqual(rounding(float(event["dur"]) * 1000), int(event["dur"] * 1000))

    def test_host_with_an_offset_to_before_zero(self):
        host = built_host()
        host.options.append((clock_cases.OFFSET, -5000))
        trace = self.json(self.write(host))
        self.assert_built_times(trace, -4000)
        self.assertEqual([s[:3] for s in trace.tracks["host", "CPU 0 tasks"]],
                         [(-4000, -2900, f"vm-{VCPU} vCPU 0"), (-2900, 2100, f"hog-{HOG}"),
                          (2100, 3000, f"vm-{VCPU} vCPU 0")])

    def test_ticks(self):
        host = built_host()
        host.options[0] = (clock_cases.TRACECLOCK, b"[x86-tsc]\n\0")
        path = self.write(host)
        path.write_bytes(path.read_bytes().replace(b"\7\0\0\0\0\0\0\0[local]\0\0", b"\x09\0\0\0\0\0\0\0[x86-tsc]"))
        trace = self.json(path)
        self.assertEqual(trace.root["unit"], "ticks")
        self.assertIn("--tsc-khz", self.result.stderr)
        self.assert_built_times(trace, 1000, f"vm-{VCPU} (times are ticks)")
        self.assertEqual(self.csv(path)[1]["duration_ticks"], 1001)
        self.assertEqual(self.csv(path, "--tsc-khz=500000")[1]["duration_ns"], 2002)

    def hostile_host(self, name):
        path = self.write(built_host(hog="X" * 15))
        content = path.read_bytes().replace(b"%d XXX" % HOG, b"999 XXX")
        path.write_bytes(content.replace(b"X" * 15 + b"\0", name.ljust(16, b"\0")))
        return path

    def test_names_stay_text(self):
        for name, shown, mark in ((b'a"b,c\\', 'a"b,c\\', ""), (b"a\r\nb\x7f", r"a\x0d\x0ab\x7f", ""),
                                  (b"\xff\xc3", r"\xff\xc3", ""), ("é→".encode(), "é→", ""),
                                  (b'=1+"1"', '=1+"1"', "'"), (b" @a", " @a", "'"), (b"-1", "-1", "'")):
            with self.subTest(name):
                path = self.hostile_host(name)
                self.assertEqual(self.csv(path)[3]["holder_task"], mark + shown)
                self.assertEqual(self.json(path).tracks["host", "CPU 0 tasks"][1].name, f"{shown}-{HOG}")

    def assert_perfetto_agrees(self, trace):
        origin = trace.root["origin"]
        faults, slices, counters = perfetto.query(
            trace.path, "select name, value from stats where value and severity != 'info'",
            "select p.name, t.name, ts, ts + dur, s.name, depth from slice s "
            "join thread_track k on k.id = s.track_id join thread t using (utid) join process p using (upid) "
            "order by t.tid, ts, dur",
            "select p.name, k.name, ts, value from counter c "
            "join process_counter_track k on k.id = c.track_id join process p using (upid)")
        self.assertEqual(faults, [])
        self.assert_same_rows(slices, [(*track, s.start - origin, s.end - origin, s.name, 0)
                                       for track, own in trace.tracks.items() for s in own])
        self.assert_same_rows(sorted(counters), sorted((*name, time - origin, float(value))
                                                       for name, own in trace.counters.items() for time, value in own))

    @perfetto.needed
    def test_perfetto_reads_a_real_recording(self):
        self.assert_perfetto_agrees(self.json(SAMPLE, "--from=47"))

    @perfetto.needed
    def test_perfetto_reads_lost_events(self):
        self.assert_perfetto_agrees(self.json(self.generate("--lost=4", "--nested").folder))

    @perfetto.needed
    def test_perfetto_reads_odd_times_and_names(self):
        self.assert_perfetto_agrees(self.json(self.write(built_host(1_700_000_000_123_456_789))))
        self.assert_perfetto_agrees(self.json(self.hostile_host(b'"}\\\n\x7f\xff\xc3\xa9\\')))
