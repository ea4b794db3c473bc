# SPDX-License-Identifier: LGPL-2.1-or-later
"""Each architecture's entries, exits, reasons and halts."""
from support import kernel_formats as kernel
from support.analysis import BuiltHostCase, pick, state_times
from support.harness import vmshark

RISCV_WFI, RISCV_INTERRUPT = 0x10500073, 1 << 63
H_CEDE, H_EOI = 0xe0, 0x64


class Architectures(BuiltHostCase):
    def check(self, formats, cases, entries=("kvm_entry",), exit_event="kvm_exit"):
        """A case is the exit's fields, the events after it, its reason and detail, and if it halts."""
        for fields, details, reason, detail, halts in cases:
            with self.subTest(fields=fields, details=details):
                self.begin(formats)
                self.vcpu.log(100, entries[0]).log(200, exit_event, **fields)
                for event, values in details.items():
                    self.vcpu.log(210, event, **values)
                self.vcpu.sleep(230).wake(1230).arrive(1235).log(1240, entries[-1])
                self.vcpu.log(1300, "mark")
                self.assert_states(guest=160, hypervisor=35, waiting=5,
                                   **{"idle" if halts else "blocked": 1000})
                self.assertEqual([pick(row, "reason", "detail", "count", "total_ns")
                                  for row in self.rows("exits", "--by=detail")], [(reason, detail, 1, 35)])

    def test_vmx(self):
        self.check(kernel.X86, [
            (dict(isa=1, exit_reason=12), {}, "HLT", None, True),
            (dict(isa=1, exit_reason=1 << 26 | 12), {}, "HLT", None, True),
            (dict(isa=1, exit_reason=1 << 31 | 33), {}, "INVALID_STATE", None, False),
            (dict(isa=1, exit_reason=30, info1=0x3f80008), {}, "IO_INSTRUCTION", "port 0x3f8", False),
            (dict(isa=1, exit_reason=0x78), {}, "120", None, False),
        ])

    def test_svm(self):
        self.check(kernel.X86, [
            (dict(isa=2, exit_reason=0x78), {}, "hlt", None, True),
            (dict(isa=2, exit_reason=0xa6), {}, "idle-halt", None, True),
            (dict(isa=2, exit_reason=0x400), {}, "npf", None, False),
            (dict(isa=2, exit_reason=0xffffffff), {}, "invalid_guest_state", None, False),
            (dict(isa=2, exit_reason=12), {}, "12", None, False),
        ])

    def check_arm64(self, formats, kind, trap, trap_class):
        wfx = {kind: trap, trap_class: 1}
        self.check(formats, [
            (wfx, {}, "WFx", None, True),
            (wfx, {"kvm_wfx_arm64": dict(is_wfe=0)}, "WFx", None, True),
            (wfx, {"kvm_wfx_arm64": dict(is_wfe=1)}, "WFx", None, False),
            ({kind: trap, trap_class: 0x24}, {}, "DABT_LOW", None, False),
            # An interrupt leaves the class of the trap before it in place.
            ({kind: 0, trap_class: 1}, {}, "IRQ", None, False),
        ])

    def test_arm64(self):
        self.check_arm64(kernel.ARM64, "ret", 2, "esr_ec")

    def test_arm64_of_linux_4(self):
        self.check_arm64(kernel.ARM64_OLD, "idx", 1, "exit_reason")

    def test_arm64_of_later_linux_4_where_a_trap_is_2(self):
        self.check_arm64(kernel.ARM64_OLD, "idx", 2, "exit_reason")

    def test_riscv(self):
        self.check(kernel.RISCV, [
            (dict(scause=22, stval=RISCV_WFI), {}, "VIRTUAL_INSTRUCTION", None, True),
            (dict(scause=22, stval=0x14d02573), {}, "VIRTUAL_INSTRUCTION", None, False),
            (dict(scause=10, stval=RISCV_WFI), {}, "SBI_CALL", None, False),
            (dict(scause=RISCV_INTERRUPT | 5), {}, "TIMER_INTERRUPT", None, False),
            (dict(scause=5), {}, "5", None, False),
        ])

    def test_powerpc(self):
        self.check(kernel.POWERPC_HV, [
            (dict(trap=0x980), {}, "HV_DECREMENTER", None, False),
            (dict(trap=0, ceded=1), {}, "0", None, True),
            # One that gets this far returns at once.
            (dict(trap=0xc00), {"kvm_hcall_enter": dict(req=H_CEDE)}, "SYSCALL", "hypercall 0xe0", False),
            (dict(trap=0xc00), {"kvm_hcall_enter": dict(req=H_EOI)}, "SYSCALL", "hypercall 0x64", False),
        ], ["kvm_guest_enter"], "kvm_guest_exit")

    def test_powerpc_polls_until_its_own_wakeup(self):
        self.begin(kernel.POWERPC_HV)
        self.vcpu.arrive(90).log(100, "kvm_guest_enter").log(200, "kvm_guest_exit", ceded=1)
        self.vcpu.log(500, "kvmppc_vcore_wakeup", ns=280).log(540, "kvm_guest_enter")
        self.assertEqual(self.assert_states(guest=100, hypervisor=350)["hypervisor"]["polling_ns"], 280)

    def test_exits_count_with_no_entry_event(self):
        exit_alone = {"kvm_s390_sie_exit": kernel.S390["kvm_s390_sie_exit"]}
        for formats, fields, reason in ((kernel.POWERPC_PR, dict(exit_nr=0xc00), "SYSCALL"),
                                        (kernel.POWERPC_BOOKE, dict(exit_nr=8), "SYSCALL"),
                                        (exit_alone, dict(icptcode=4), "Instruction")):
            with self.subTest(fields):
                self.begin(formats)
                self.vcpu.log(100, *formats, **fields).log(200, *formats, **fields)
                self.assertEqual([pick(row, "reason", "count") for row in self.rows("exits")], [(reason, 2)])
                self.assert_states(unknown=100)

    def test_no_recording_is_advised_where_the_kernel_logs_no_entry(self):
        self.begin(kernel.POWERPC_PR)
        self.vcpu.log(100, "kvm_exit").log(200, "kvm_exit")
        said = vmshark("vcpus", self.write()).stderr
        self.assertIn("logs no entries", said)
        self.assertNotIn("trace-cmd record", said)

    def test_power8_runs_a_core_from_one_thread(self):
        """The other thread sleeps while its vCPU is in the guest, and so is not blocked."""
        self.begin(kernel.POWERPC_HV)
        other = self.host.task(501, "CPU 1/KVM", 1)
        other.arrive(10).log(20, "kvm_guest_enter", vcpu_id=1).log(30, "kvm_guest_exit", vcpu_id=1).sleep(40)
        self.vcpu.arrive(90).log(100, "kvm_guest_enter", vcpu_id=0).log(101, "kvm_guest_enter", vcpu_id=1)
        self.vcpu.log(900, "kvm_guest_exit", vcpu_id=0).log(910, "kvm_guest_exit", vcpu_id=1)
        self.assertEqual([state_times(row) for row in self.rows("vcpus")], [dict(unknown=900)] * 2)
        self.assertEqual(self.rows("stalls"), [])
        self.assertIn("one thread runs several vCPUs", vmshark("vcpus", self.write()).stderr)

    def test_s390(self):
        def intercepted(instruction, **more):
            return {"kvm_s390_intercept_instruction": dict(instruction=instruction << 16), **more}

        self.check(kernel.S390, [
            (dict(icptcode=0x1c), {}, "Wait state", None, True),
            # SIGP, SERVC and LCTLG, each with operands.
            (dict(icptcode=4), intercepted(0xae23_0003_0000), "Instruction", "instruction 0xae", False),
            (dict(icptcode=4), intercepted(0xb220_0012_0000), "Instruction", "instruction 0xb220", False),
            (dict(icptcode=4), intercepted(0xeb11_f0a0_002f), "Instruction", "instruction 0xeb2f", False),
            (dict(icptcode=4), intercepted(0x8324_0500_0000, kvm_s390_handle_diag=dict(code=0x500)),
             "Instruction", "hypercall 0x500", False),
        ], ["kvm_s390_sie_enter"], "kvm_s390_sie_exit")

    def test_loongarch(self):
        self.check(kernel.LOONGARCH, [
            (dict(reason=22), {"kvm_exit_idle": dict(reason=64)}, "22", None, True),
            (dict(reason=22), {"kvm_exit_cache": dict(reason=65)}, "22", None, False),
            (dict(reason=0), {}, "0", None, False),
        ], ["kvm_enter", "kvm_reenter"])

    def test_loongarch_numbers_a_vcpu_that_never_left_the_kernel(self):
        self.begin(kernel.LOONGARCH)
        self.host.task(700, "vmm").log(100, "kvm_reenter", vcpu_id=0).log(200, "kvm_exit", vcpu_id=0)
        self.host.task(701, "vmm", 1).log(100, "kvm_reenter", vcpu_id=1).log(200, "kvm_exit", vcpu_id=1)
        self.assertEqual([pick(row, "guest", "vcpu") for row in self.rows("vcpus")], [("vm-700", 0), ("vm-700", 1)])

    def test_mips_logs_one_exit_several_times(self):
        for codes, reason, sleep in (([0], "Interrupt", "blocked"), ([0, 34], "Interrupt", "blocked"),
                                     ([27, 66], "HC", "blocked"), ([27, 64, 33], "CACHE", "blocked"),
                                     ([27, 64, 32], "WAIT", "idle"), ([27, 64, 32, 34], "WAIT", "idle")):
            with self.subTest(codes):
                self.begin(kernel.MIPS)
                self.vcpu.log(100, "kvm_enter")
                for i, code in enumerate(codes):
                    self.vcpu.log(200 + 5 * i, "kvm_exit", reason=code)
                self.vcpu.sleep(230).wake(1230).arrive(1235).log(1240, "kvm_reenter").log(1300, "mark")
                self.assert_states(guest=160, hypervisor=35, waiting=5, **{sleep: 1000})
                self.assertEqual([pick(row, "reason", "count", "total_ns") for row in self.rows("exits")],
                                 [(reason, 1, 35)])

    def test_unknown_reasons_keep_their_own_rows(self):
        for start, reason in enumerate((200, 201, 200, kernel.VMX_HLT)):
            self.vcpu.enter(100 * start + 100).exit(100 * start + 150, reason)
        self.assertEqual({row["reason"]: row["count"] for row in self.rows("exits")},
                         {"200": 2, "201": 1, "HLT": 1})

    def test_a_wfe_is_not_idle_time_without_scheduler_events(self):
        self.begin(kernel.ARM64)
        for start, is_wfe, end in ((100, True, 230), (230, False, 1330)):
            self.vcpu.enter(start).log(start + 100, "kvm_exit", ret=2, esr_ec=1)
            self.vcpu.log(start + 110, "kvm_wfx_arm64", is_wfe=is_wfe)
        self.vcpu.enter(end)
        self.assert_states(guest=200, outside=30, idle=1000)
