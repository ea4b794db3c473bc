# SPDX-License-Identifier: LGPL-2.1-or-later
"""Whatever a guest or a task is called, the name stays text in every output."""
import csv
import io
import json
import os
import re
from xml.etree import ElementTree

from cli import ways
from support.analysis import pick, rows
from support.harness import names, replace_bytes

# Each has at most 13 bytes: with a letter after it, it fits a task's name.
HOSTILE = (b"<b>&amp;]]>", b"\"q\",'r';\\%s%n", b"=1+2", b"\x1b[31m\a\r\x7f", b"\xff\xc3 \xc2\x9b1m\xed\xa0\x80",
           "é日本\u202e".encode())
ROLES = "guest", "worker", "hog"


def shown(name):
    """As text shows it."""
    return "".join(c if c.isprintable() else "".join(f"\\x{byte:02x}" for byte in os.fsencode(c))
                   for c in name.decode(errors="surrogateescape"))


def in_json(name):
    """Each byte that is not UTF-8 is replaced."""
    return re.sub("[\udc80-\udcff]", "\ufffd", name.decode(errors="surrogateescape"))


def strings(value):
    if isinstance(value, (dict, list)):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in strings(item)]
    return [value] if isinstance(value, str) else []


def roles_named_by(way):
    command = way.args[0]
    if command in ("info", "clock", "attach"):
        return ["guest"]
    if command == "exits" or "--at=0.0015" in way.args and "--json" not in way.args:
        return ["guest", "worker"]
    return [] if command == "export" else ROLES


class Names(ways.EveryWay):
    def write(self, name):
        """Returns the folder, and the name of each role. Each is `name` and a letter."""
        called = {role: name + role[:1].encode() for role in ROLES}
        stand_in = {role: role[:1].upper().ljust(len(called[role]), "~") for role in ROLES}
        host, guest = ways.write_session(self.folder(), [stand_in["guest"]], stand_in["worker"], stand_in["hog"])
        for role, path in zip(ROLES, (host, guest, host)):
            replace_bytes(path, stand_in[role].encode(), called[role])
        return host.parent, called

    def check_printed(self, outcome, called):
        for role in roles_named_by(outcome.way):
            if "--json" in outcome.way.args:
                self.assertIn(in_json(called[role]), strings(ways.parsed(outcome)))
            else:
                self.assertIn(shown(called[role]), outcome.stdout)

    def check_csv(self, text, wanted):
        self.assert_harmless(text.replace("\r\n", "\n"))
        table = list(csv.reader(io.StringIO(text), strict=True))
        cells = {cell for row in table for cell in row}
        self.assertEqual({len(row) for row in table}, {len(table[0])})
        self.assertEqual([cell for cell in cells if re.match(r"\s*([=+@]|-\D)", cell)], [])
        for name in wanted:
            self.assertIn("'" * name.startswith(b"=") + shown(name), cells)

    def check_written(self, name, content, called):
        if name == "out.csv":
            self.check_csv(content.decode(), called.values())
        elif name == "drift.csv":
            self.check_csv(content.decode(), [called["guest"]])
        elif name == "out.json":
            texts = strings(json.loads(content.decode()))
            for wanted in called.values():
                self.assertTrue(any(in_json(wanted) in text or shown(wanted) in text for text in texts), wanted)
        elif name == "drift.svg":
            root = ElementTree.fromstring(content)
            self.assertIn(shown(called["guest"]), "".join(root.itertext()).replace("\n", ""))
            self.assertEqual([node for node in root.iter() if node.tag.endswith("}b")], [])
        elif name == "trace.dat":
            self.assertIn(called["guest"] + b"\0", content)

    def test_hostile_names(self):
        for name in HOSTILE:
            folder, called = self.write(name)

            def check(outcome):
                if outcome.way.args:
                    self.check_printed(outcome, called)
                else:
                    self.assertEqual(len(ways.parsed(outcome)[0]), sum(ways.N_EVENTS.values()))
                for file, content in outcome.written.items():
                    self.check_written(file, content, called)

            with self.subTest(name):
                self.each(ways.ALL, check, folder)

    def test_hostile_name_can_be_asked_for(self):
        for name in HOSTILE:
            folder, called = self.write(name)
            guest = os.fsdecode(called["guest"])
            args = folder, "--guest", guest, f"--offset={guest}=0", f"--map={guest}=500"
            self.assertEqual(names(*args), [in_json(called["guest"])])
            self.each(ways.LAUNCHER, lambda outcome: self.assertEqual(
                len(ways.parsed(outcome)[0]), sum(ways.N_EVENTS.values())), *args)

    def test_line_break_in_a_name(self):
        folder, called = self.write(b"a\n1 b")
        self.each(ways.TEXT, lambda outcome: self.assertNotRegex(outcome.stdout, "(?m)^1 b"), folder)
        self.assertEqual([pick(stall, "guest", "guest_task") + (stall["by"][0]["task"],)
                          for stall in rows("stalls", "--top=1", folder)],
                         [tuple(called[role].decode() for role in ROLES)])

    def assert_guests(self, listed, expected):
        host, *_ = ways.write_session(self.folder(), listed)

        def check(outcome):
            if not outcome.way.args:
                self.assertEqual(len(ways.parsed(outcome)[0]), len(listed) * sum(ways.N_EVENTS.values()))
                return
            text = b"".join(outcome.written.values()).decode(errors="replace")
            for name in expected:
                self.assertRegex(text if outcome.way.args[0] == "export" else outcome.stdout,
                                 rf"\b{name}(?![#\w])")

        self.each(ways.ALL, check, host)
        self.assertEqual(names(host), ["host", *expected])
        for index, name in enumerate(expected):
            self.assertEqual([pick(vcpu, "guest", "host_tid") for vcpu in rows("vcpus", f"--guest={name}", host)],
                             [(name, ways.VCPU + index)])

    def test_two_guests_of_one_name(self):
        self.assert_guests(["web", "web"], ["web", "web#2"])

    def test_guests_with_no_name(self):
        self.assert_guests(["", ""], ["guest0", "guest1"])

    def test_names_that_are_taken(self):
        self.assert_guests(["host#2", "host"], ["host#2", "host#3"])
