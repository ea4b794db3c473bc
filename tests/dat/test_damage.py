# SPDX-License-Identifier: LGPL-2.1-or-later
"""A damaged file may be refused, but must never crash or hang the command."""
import os
import random

from support.harness import DONE, FAILED, FLAWED, USAGE, VMSHARK, TestCase, events, run, vmshark

ROUNDS = 40
HANG_S = 20
SHAPES = (("--version=6", "--instance"), ("--version=7", "--big-endian", "--long=4"),
          ("--compression=zstd",), ("--compression=zlib", "--instance"))


def truncated(rng, content):
    return content[:rng.randrange(len(content))]


def flipped(rng, content):
    """Favours the ends, where headers and options lie, and skips the zeros that pad pages."""
    damaged = bytearray(content)
    used = [at for at in range(4, len(content)) if any(content[at - 4:at + 1])]
    places = rng.choice((used[:64], used[:12000], used[-600:], used))
    for at in rng.choices(places, k=rng.randint(1, 12)):
        damaged[at] = rng.choice((0, 0x7f, 0xff, damaged[at] ^ 1 << rng.randrange(8)))
    return damaged


class Damage(TestCase):
    def test_truncations_and_flips(self):
        for shape in SHAPES:
            session = self.generate("--seconds=0.004", "--guests=1", "--lost=1", *shape)
            for seed in range(ROUNDS):
                rng = random.Random(f"{shape} {seed}")
                path = rng.choice(session.paths)
                whole = path.read_bytes()
                path.write_bytes(rng.choice((truncated, flipped, flipped))(rng, whole))
                with self.subTest(shape=shape, seed=seed):
                    # Damage to a trace id can make two sessions of one, which is wrong usage.
                    for command in (("info", "--verbose"), ("events",)):
                        run(VMSHARK, *command, session.folder, timeout=HANG_S,
                            statuses=(DONE, FAILED, USAGE, FLAWED))
                path.write_bytes(whole)

    def test_file_cut_short_keeps_its_other_cpus(self):
        session = self.generate()
        os.truncate(session.host, session.host.stat().st_size - 6000)
        cpus = [event["cpu"] for event in events("--no-peers", session.host, status=FLAWED)]
        *whole, cut = session.machines["host"]["events_per_cpu"]
        self.assertEqual([cpus.count(cpu) for cpu in range(len(whole))], whole)
        self.assertIn(cpus.count(len(whole)), range(1, cut))
        self.assertRegex(vmshark("info", session.folder, status=FLAWED).stderr, "trace.dat.*cut short")

    def test_unreadable_guest_leaves_the_rest(self):
        session = self.generate()
        os.truncate(session.guests[0], 100)
        self.assertEqual({event["machine"] for event in events(session.folder, status=FLAWED)},
                         {"host", "vm1"})
        self.assertIn("trace-vm0.dat", vmshark("info", session.guests[0], status=FAILED).stderr)
