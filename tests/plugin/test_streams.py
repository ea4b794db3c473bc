# SPDX-License-Identifier: LGPL-2.1-or-later
"""The plugin's streams behave as stock libkshark's do."""
from support import corpus, kshark, trace_cmd
from support.harness import FAILED, TestCase, grouped
from support.kshark import MISSED, opening, ours, placed, stock, stock_plugin

TEXT_VIEW = 1


def by_lane(rows, *views):
    """Equal times on different CPUs may come in any order."""
    return sorted(zip(rows, *views), key=lambda items: (items[0].stream, items[0].cpu))


class AgainstStock(TestCase):
    def setUp(self):
        # With a constant offset, libtracecmd's times are exact.
        self.session = self.generate("--drift-ppm=0", "--wander-ns=0", "--lost=2")
        self.ways_in = (["open", self.session.folder], opening(*self.session.paths))

    def assert_rows_as_stock(self, *steps, before=()):
        expected, = stock(*before, *opening(*self.session.paths), *steps, "rows")
        for way_in in self.ways_in:
            self.assert_same_rows(by_lane(*ours(*before, *way_in, *steps, "rows")), by_lane(expected))
        return expected

    def assert_filters_as_stock(self, *steps):
        with self.subTest(steps):
            rows = self.assert_rows_as_stock(*steps)
            self.assertEqual({row.visible & TEXT_VIEW for row in rows}, {0, TEXT_VIEW})

    def test_rows(self):
        self.assertEqual([row.event for row in self.assert_rows_as_stock("load")].count(MISSED), 2)

    def test_reload(self):
        self.assert_rows_as_stock("load", "load", "load")

    def test_id_filters(self):
        vcpu_thread = self.session.machines["vm0"]["host_tids"][0]
        for rule in ((0, kshark.SHOW_TASK, vcpu_thread), (1, kshark.HIDE_TASK, 0),
                     (0, kshark.SHOW_CPU, 1), (2, kshark.HIDE_CPU, 0),
                     (0, kshark.SHOW_EVENT, "kvm/kvm_exit"), (1, kshark.HIDE_EVENT, "sched/sched_switch")):
            self.assert_filters_as_stock("filter", *rule, "load")
            self.assert_filters_as_stock("load", "filter", *rule, "apply-filters")

    def test_advanced_filters(self):
        for stream, rule in ((0, "kvm/kvm_exit: exit_reason == 12 || exit_reason > 40"),
                             (0, "kvm/kvm_entry"),
                             (0, 'sched/sched_switch: next_comm =~ "KVM" && prev_pid != 0'),
                             (1, "sched/sched_switch: next_pid == 0")):
            self.assert_filters_as_stock("load", "advanced-filter", stream, rule, "load")

    def test_sched_events_plugin(self):
        rows = self.assert_rows_as_stock("load", before=stock_plugin("sched_events"))
        self.assertTrue(any(row.shown_pid != row.pid for row in rows))

    def test_time_offset(self):
        self.assert_rows_as_stock("load", "offset", 1, 12345678)
        self.assert_rows_as_stock("load", "offset", 1, -777, "load")

    def test_streams_know_their_cpus_and_tasks(self):
        def described(streams):
            return [(s.file, s.buffer, s.n_cpus, sorted(s.pids), sorted(s.idle_cpus)) for s in streams]

        expected, = stock(*opening(*self.session.paths), "load", "streams")
        for way_in in self.ways_in:
            self.assertEqual(described(*ours(*way_in, "load", "streams")), described(expected))

    def test_latency_and_fields_of_a_real_recording(self):
        def details(rows, texts, fields):
            return [(row.event, text.latency, values) for row, text, values in by_lane(rows, texts, fields)]

        steps = "open", corpus.SAMPLE / "trace-guest1.dat", "load", "rows", "texts", "fields"
        self.assert_same_rows(details(*ours(*steps)), details(*stock(*steps)))


class Streams(TestCase):
    def setUp(self):
        self.session = self.generate("--lost=2")

    def test_next_links_each_cpu(self):
        rows, links = ours("open", self.session.folder, "load", "rows", "links")
        for lane in grouped(zip(rows, links), lambda pair: pair[0][:2]).values():
            addresses, nexts = zip(*(link for _, link in lane))
            self.assert_same_rows(nexts, addresses[1:] + (0,))

    def test_missed_events(self):
        rows, texts = ours(*stock_plugin("missed_events"), "open", self.session.folder, "load", "rows", "texts")
        self.assertCountEqual(
            [(row.cpu, row.ts, text.info) for row, text in zip(rows, texts) if row.event == MISSED],
            [(loss["cpu"], loss["after"] - 10, f"{MISSED}={loss['events'] if loss['counted'] else 'unknown'}")
             for loss in self.session.machines["host"]["losses"]])

    def test_matrix_holds_the_rows(self):
        matrix, rows = ours("open", self.session.folder, "matrix", "load", "rows")
        self.assert_same_rows([tuple(row) for row in matrix],
                              [row[:5] for row in sorted(rows, key=lambda row: row.stream)])

    def test_append_in_either_order(self):
        expected = placed(*ours("open", self.session.folder, "load", "streams", "rows"))
        for first, second, third in (self.session.paths, self.session.paths[::-1]):
            streams, rows = ours("open", first, "load", "append", second, "append", third, "streams", "rows")
            self.assert_sorted([row.ts for row in rows])
            self.assert_same_rows(placed(streams, rows), expected)

    def test_another_session_after_closing(self):
        other = "open", self.generate("--seed=2", "--guests=1").folder, "load", "rows", "texts"
        reopened = ours("open", self.session.folder, "load", "close", *other)
        self.assert_same_rows(by_lane(*reopened), by_lane(*ours(*other)))

    def test_host_guest_mapping(self):
        for session in (self.session, self.generate("--compression=zlib", "--big-endian")):
            mapping, = ours("open", session.folder, "load", "mapping")
            self.assertCountEqual(mapping, [[stream, 0, session.machines[name]["host_tids"]]
                                            for stream, name in ((1, "vm0"), (2, "vm1"))])

    def test_task_names_and_text_survive_sched_events(self):
        path = corpus.SAMPLE / "trace-guest1.dat"
        rows, texts = ours(*stock_plugin("sched_events"), "open", path, "load", "rows", "texts")
        records = sorted(trace_cmd.report(path), key=lambda record: record.cpu)
        self.assert_same_rows(
            [(row.pid, text.task, text.info.split(" ==> ")[-1].strip())
             for (row, text), record in zip(by_lane(rows, texts), records) if record.task != "<...>"],
            [(r.pid, r.task, r.info.split(" ==> ")[-1]) for r in records if r.task != "<...>"])

    def test_folders_that_are_no_session_are_refused(self):
        ours("open", self.folder(), status=FAILED)
        self.generate("--seed=2").host.rename(self.session.folder / "other.dat")
        ours("open", self.session.folder, status=FAILED)


class SavedSessions(TestCase):
    def check(self, *options, shim):
        saved = self.folder() / "session.json"
        views = "streams", "rows", "texts"
        before = ours("open", self.generate(*options).folder, "filter", 1, kshark.HIDE_CPU, 0, "load",
                      "offset", 2, 5000, "export", saved, *views, shim=shim)
        after = ours("import", saved, *views, shim=shim)
        self.assertEqual([stream[:3] for stream in after[0]], [stream[:3] for stream in before[0]])
        self.assert_same_rows(by_lane(*after[1:]), by_lane(*before[1:]))

    def test_without_the_shim(self):
        self.check("--scale=1.25", shim=False)

    def test_with_the_shim(self):
        self.check("--scale=1.25", shim=True)

    def test_zlib(self):
        self.check("--compression=zlib", shim=True)

    def test_instances(self):
        self.check("--instance", "--version=7", shim=True)
