# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which threads of a host trace alone make up one VM."""
from support import kernel_formats as kernel
from support.analysis import BuiltHostCase
from support.harness import grouped


class Groups(BuiltHostCase):
    def vms(self):
        return {name: [vcpu["host_tid"] for vcpu in vcpus]
                for name, vcpus in grouped(self.rows("vcpus"), lambda row: row["guest"]).items()}

    def by_ids(self, ids):
        for tid, vcpu_id in ids.items():
            self.host.task(tid, "qemu-system-x86").enter(10 * tid, vcpu_id=vcpu_id).exit(10 * tid + 5)
        return self.vms()

    def by_names(self, names):
        self.begin(kernel.ARM64)
        for tid, name in names.items():
            self.host.task(tid, name).enter(10 * tid).log(10 * tid + 5, "kvm_exit")
        return self.vms()

    def test_two_vms_with_gaps_in_their_ids(self):
        self.assertEqual(self.by_ids({100: 0, 101: 1, 103: 8, 104: 9, 105: 0, 106: 1}),
                         {"vm-100": [100, 101, 103, 104], "vm-105": [105, 106]})

    def test_interleaved_starts_are_not_guessed_at(self):
        self.assertEqual(self.by_ids({100: 0, 101: 0, 102: 1, 103: 1}),
                         {f"vm-{tid}": [tid] for tid in range(100, 104)})

    def test_distant_threads_are_not_one_vm(self):
        self.assertEqual(self.by_ids({100: 0, 9000: 1}), {"vm-100": [100], "vm-9000": [9000]})

    def test_names_stand_in_for_ids(self):
        for pattern in ("CPU %d/KVM", "fc_vcpu %d", "fc_vcpu%d", "vcpu%d", "crosvm_vcpu%d", "kvm-vcpu-%d"):
            with self.subTest(pattern):
                self.assertEqual(self.by_names({100: pattern % 0, 101: pattern % 1, 102: pattern % 0}),
                                 {"vm-100": [100, 101], "vm-102": [102]})

    def test_no_ids_at_all(self):
        self.assertEqual(self.by_names({100: "qemu-system-aar", 101: "qemu-system-aar"}),
                         {"vm-100": [100], "vm-101": [101]})
