# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every real recording gives the same through libkshark as through the command."""
from pathlib import Path

from support import corpus
from support.harness import DONE, FLAWED, VMSHARK, TestCase, grouped, json_lines, machines, run
from support.kshark import MISSED, opening, ours, placed, stock


def comparable(ts, pid, event, task, info):
    """KernelShark words a function event as "func <-- parent"."""
    return ts, pid, event, task, (info.split(" <-- ")[0] if event == "ftrace/function" else info).strip()


def listed(path):
    """The command's rows, by file, buffer and CPU."""
    files = {m["name"]: Path(m["file"]).name for m in machines("--clock=raw", "--no-peers", path)}
    text = run(VMSHARK, "events", "--json", "--no-peers", path, statuses=(DONE, FLAWED)).stdout
    lanes = {}
    for e in json_lines(text):
        lane = lanes.setdefault((files[e["machine"]], e.get("buffer", ""), e["cpu"]), [])
        if "lost_before" in e:
            lane.append(f"{MISSED}={e['lost_before'] or 'unknown'}")
        lane.append(comparable(e["ts"], e["pid"], e["event"], e["task"], e["info"]))
    return lanes


class Corpus(TestCase):
    def check_path(self, path):
        streams, rows, texts = ours("open", path, "load", "streams", "rows", "texts")
        self.assert_sorted([row.ts for row in rows])
        places = [(Path(stream.file).name, stream.buffer) for stream in streams]
        loaded = grouped(zip(rows, texts), lambda pair: (*places[pair[0].stream], pair[0].cpu))
        expected = listed(path)
        self.assertEqual(loaded.keys(), expected.keys())
        for lane, pairs in loaded.items():
            self.assert_same_rows(
                [text.info if row.event == MISSED
                 else comparable(row.ts, row.pid, row.event, text.task, text.info)
                 for row, text in pairs], expected[lane])
        return placed(streams, rows)

    def test_sessions_as_a_folder_and_file_by_file(self):
        for folder in filter(corpus.is_session, corpus.FOLDERS):
            with self.subTest(folder):
                expected = self.check_path(folder)
                paths = corpus.traces(folder)
                for order in (paths, paths[::-1]):
                    loaded = ours(*opening(*order), "load", "streams", "rows", shim=corpus.is_zlib(paths[0]))
                    self.assert_same_rows(placed(*loaded), expected)

    def test_function_events_name_their_caller_as_in_stock(self):
        host = self.generate("--functions=2", "--symbols=500").host
        ours_texts, stock_texts = (load("open", host, "load", "texts")[0] for load in (ours, stock))
        calls = [sorted(text.info for text in texts if " <-- " in text.info) for texts in (ours_texts, stock_texts)]
        self.assert_same_rows(*calls)

    def test_lone_files(self):
        paths = [path for path in corpus.FILES if not corpus.is_session(path.parent)]
        for path in paths or [corpus.SAMPLE / "trace-guest1.dat"]:
            with self.subTest(path):
                self.check_path(path)
