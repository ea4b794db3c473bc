# SPDX-License-Identifier: LGPL-2.1-or-later
"""Every parallel part gives on all cores what it gives on one.

In a build with VMSHARK_SANITIZE_THREADS, a data race also fails the run that has it.
"""
import os
from pathlib import Path

from support import kernel_formats
from support.harness import DONE, FLAWED, PLUGIN, PROBE, SHIM, VMSHARK, TestCase, run
from support.trace_builder import Trace

# GLib's slice allocator passes memory between threads under locks that ThreadSanitizer cannot see.
ENVIRONMENT = {"G_SLICE": "always-malloc",
               "TSAN_OPTIONS": f"exitcode=99:suppressions='{Path(__file__).with_name('threads.supp')}'"}
# Enough for several blocks on each CPU, and several pieces in each loop.
BUSY = "--seconds=0.25", "--host-cpus=4"
PAGE = 4096
TARGET = object()


def on_one_core():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


class Threads(TestCase):
    def setUp(self):
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("with one core, no thread is started")

    def outcome(self, command, status, env, **options):
        """TARGET in the command stands for a new folder, and (TARGET, NAME) for a file in it."""
        folder = self.folder()
        words = [folder if word is TARGET else folder / word[1] if isinstance(word, tuple) else word
                 for word in command]
        result = run(*words, statuses=(status,), env={**ENVIRONMENT, **env}, **options)
        written = {path.name: path.read_bytes() for path in folder.iterdir()}
        self.assertTrue(result.stdout or written)
        return result.stdout.replace(str(folder), ""), written

    def compare(self, *command, status=DONE, **env):
        with self.subTest([str(word) for word in command[1:] if isinstance(word, str)]):
            alone = self.outcome(command, status, env, preexec_fn=on_one_core)
            self.assertTrue(self.outcome(command, status, env) == alone, "the results differ")

    def test_reading_and_analyses(self):
        folder = self.generate(*BUSY, "--compression=zstd", "--instance", "--lost=2").folder
        for command in (["info"], ["events"], ["events", "--json", "--from=5000.1", "--to=5000.15"],
                        ["vcpus", "--json"], ["exits", "--json", "--by=detail,task,function"],
                        ["stalls", "--json"]):
            self.compare(VMSHARK, *command, folder)

    def test_labels_of_exits(self):
        """Naming a reason takes a lock, which orders all of a thread's labels but its last.

        So each vCPU makes its labels early and then stays busy, while the next outgrows their table.
        """
        n_vcpus, n_exits = 6, 15000
        host = Trace(n_cpus=n_vcpus)
        for number in range(n_vcpus):
            vcpu, n_ports = host.task(500 + number, f"CPU {number}/KVM", number), 16 << number
            for i in range(n_exits):
                vcpu.enter(100 * i + 100, vcpu_id=number)
                vcpu.exit(100 * i + 150, kernel_formats.VMX_IO, info1=(n_ports + i % n_ports) << 16)
        self.compare(VMSHARK, "exits", "--by=detail", host.write(self.folder() / "trace.dat"))

    def test_export(self):
        folder = self.generate(*BUSY).folder
        for name in "out.json", "out.csv":
            self.compare(VMSHARK, "export", folder, "-o", (TARGET, name))

    def test_damage_on_every_cpu(self):
        host = self.generate(*BUSY).host
        content = bytearray(host.read_bytes())
        for page in range(len(content) // 8 // PAGE * PAGE, len(content), 3 * PAGE):
            content[page + 8:page + 12] = b"\xff\xff\xff\x00"  # its length
        host.write_bytes(content)
        self.compare(VMSHARK, "vcpus", "--json", host, status=FLAWED)

    def test_refining(self):
        folder = self.generate("--seconds=1.2", "--guests=1", "--bias-ns=20000", "--compression=zlib").folder
        self.compare(VMSHARK, "clock", "--json", folder)

    def test_guests_side_by_side(self):
        for noise in (), ("--bias-ns=20000",), ("--nested",):
            folder = self.generate(*BUSY, "--guests=5", "--vcpus=2", *noise).folder
            for command in "clock", "vcpus":
                self.compare(VMSHARK, command, "--json", folder)

    def test_finding_the_clock_and_writing_it(self):
        folder = self.generate(*BUSY, "--no-sync", "--scale=1.5", "--compression=zstd").folder
        self.compare(VMSHARK, "clock", "--json", folder)
        self.compare(VMSHARK, "attach", folder, "-o", TARGET)

    def test_load_through_libkshark(self):
        if not PROBE.exists():
            self.skipTest("the plugin is not built")
        folder = self.generate(*BUSY, "--compression=zstd", "--bias-ns=20000").folder
        self.compare(PROBE, "plugin", PLUGIN, "open", folder, "load", "apply-filters", "rows", LD_PRELOAD=SHIM)
