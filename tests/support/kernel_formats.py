# SPDX-License-Identifier: LGPL-2.1-or-later
"""The kernel's KVM and scheduler events, cut down to the fields that matter, for built traces."""
import struct

_CODES = {"u8": "B", "bool": "B", "u16": "H", "int": "i", "u32": "I", "long": "q", "u64": "Q", "char": "16s"}
_COMMON_FIELDS = (("unsigned short common_type", 0, 2, 0), ("unsigned char common_flags", 2, 1, 0),
                  ("unsigned char common_preempt_count", 3, 1, 0), ("int common_pid", 4, 4, 1))
_COMMON_SIZE = 8


class Format:
    def __init__(self, fields, printed='""', system="kvm"):
        self.fields = [field.split() for field in fields.split(", ")]
        self.codes = [_CODES[kind] for kind, _ in self.fields]
        self.layout = struct.Struct("".join(self.codes) + "0i")
        self.printed, self.system = printed, system

    def pack(self, values):
        packed = self.layout.pack(*(values.pop(name, 0) for _, name in self.fields))
        assert not values, f"there is no such field: {values}"
        return packed

    def text(self, name, number):
        def lines(rows):
            return "".join("\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:%d;\n" % row for row in rows)

        own = []
        for index, (kind, field) in enumerate(self.fields):
            size = struct.calcsize(self.codes[index])
            end = _COMMON_SIZE + struct.calcsize("".join(self.codes[:index + 1]))
            own.append((f"{kind} {field}" + "[16]" * (kind == "char"), end - size, size,
                        kind in ("int", "long")))
        return (f"name: {name}\nID: {number}\nformat:\n{lines(_COMMON_FIELDS)}\n{lines(own)}\n"
                f"print fmt: {self.printed}\n")


def _symbolic(value, names):
    return "__print_symbolic(REC->%s, %s)" % (value, ", ".join('{ %d, "%s" }' % n for n in names.items()))


def sched_switch(preempted_bit, letters):
    """`letters` names the bits of prev_state, from the lowest."""
    flags = ", ".join('{ %d, "%s" }' % (1 << bit, letter) for bit, letter in enumerate(letters))
    state = f"REC->prev_state & ({preempted_bit}-1)"
    return {"sched_switch": Format(
        "char prev_comm, int prev_pid, int prev_prio, long prev_state, "
        "char next_comm, int next_pid, int next_prio",
        '"prev_comm=%s prev_pid=%d prev_state=%s%s ==> next_comm=%s next_pid=%d", REC->prev_comm, '
        f'REC->prev_pid, {state} ? __print_flags({state}, "|", {flags}) : "R", '
        f'REC->prev_state & {preempted_bit} ? "+" : "", REC->next_comm, REC->next_pid', "sched")}


_WAKE = Format("char comm, int pid, int prio, int target_cpu", system="sched")
TASK_DEAD = 16
COMMON = {
    **sched_switch(256, "SDTtXZPI"),
    "sched_wakeup": _WAKE,
    "sched_waking": _WAKE,
    "sched_migrate_task": Format("int pid, int orig_cpu, int dest_cpu", system="sched"),
    "kvm_vcpu_wakeup": Format("u64 ns, bool waited, bool valid"),
    "kvm_userspace_exit": Format("u32 reason, int errno"),
    "mark": Format("u64 value", '"%llu", REC->value', "test"),
}

VMX, SVM = 1, 2
VMX_INTERRUPT, VMX_HLT, VMX_IO, VMX_MSR_WRITE = 1, 12, 30, 32
X86 = {
    "kvm_entry": Format("u32 vcpu_id"),
    "kvm_exit": Format(
        "u32 exit_reason, u64 guest_rip, u32 isa, u64 info1",
        '"reason %%s", (REC->isa == 1) ? %s : %s' % (
            _symbolic("exit_reason & 0xffff", {1: "EXTERNAL_INTERRUPT", 12: "HLT", 30: "IO_INSTRUCTION",
                                               32: "MSR_WRITE", 33: "INVALID_STATE"}),
            _symbolic("exit_reason", {0x60: "interrupt", 0x78: "hlt", 0xa6: "idle-halt", 0x400: "npf",
                                      -1: "invalid_guest_state"}))),
    "kvm_fpu": Format("u32 load"),
}


def _arm64(kind, kinds, trap_class):
    classes = {0: "UNKNOWN", 1: "WFx", 0x16: "HVC64", 0x24: "DABT_LOW"}
    return {
        "kvm_entry": Format("u64 vcpu_pc"),
        "kvm_exit": Format(f"int {kind}, u32 {trap_class}, u64 vcpu_pc",
                           f'"%s: (%s)", {_symbolic(kind, kinds)}, {_symbolic(trap_class, classes)}'),
        "kvm_wfx_arm64": Format("u64 vcpu_pc, bool is_wfe"),
    }


ARM64 = _arm64("ret", {0: "IRQ", 1: "SERROR", 2: "TRAP"}, "esr_ec")
ARM64_OLD = _arm64("idx", {0: "IRQ", 1: "TRAP"}, "exit_reason")
RISCV = {"kvm_entry": Format("u64 pc"), "kvm_exit": Format("u64 sepc, u64 scause, u64 stval")}

# The rest have all of Linux 6.12's fields.
_BOOK3S_EXITS = {0x980: "HV_DECREMENTER", 0xc00: "SYSCALL"}
POWERPC_PR = {"kvm_exit": Format("u32 exit_nr, u64 pc, u64 msr, u64 dar, u64 srr1, u64 last_inst",
                                 '"exit=%s", ' + _symbolic("exit_nr", _BOOK3S_EXITS), "kvm_pr")}
POWERPC_BOOKE = {"kvm_exit": Format("u32 exit_nr, u64 pc, u64 msr, u64 dar, u64 last_inst",
                                    '"exit=%s", ' + _symbolic("exit_nr", {8: "SYSCALL"}), "kvm_booke")}
POWERPC_HV = {
    **POWERPC_PR,  # one kernel can have both
    "kvm_guest_enter": Format("int vcpu_id, u64 pc, u64 pending_exceptions, u8 ceded", system="kvm_hv"),
    "kvm_guest_exit": Format("int vcpu_id, int trap, u64 pc, u64 msr, u8 ceded",
                             '"trap=%s", ' + _symbolic("trap", _BOOK3S_EXITS), "kvm_hv"),
    "kvm_hcall_enter": Format("int vcpu_id, u64 req, u64 gpr4, u64 gpr5, u64 gpr6, u64 gpr7", system="kvm_hv"),
    "kvmppc_vcore_wakeup": Format("u64 ns, int waited, int tgid", system="kvm_hv"),
}
_PSW = "int id, u64 pswmask, u64 pswaddr, "
S390 = {
    "kvm_s390_sie_enter": Format(_PSW + "int cpuflags"),
    "kvm_s390_sie_exit": Format(_PSW + "u8 icptcode",
                                '"%s", ' + _symbolic("icptcode", {4: "Instruction", 0x1c: "Wait state"})),
    "kvm_s390_intercept_instruction": Format(_PSW + "u64 instruction"),
    "kvm_s390_handle_diag": Format(_PSW + "u16 code"),
}
LOONGARCH = {
    **dict.fromkeys(("kvm_enter", "kvm_reenter"), Format("u32 vcpu_id, u64 pc")),
    **dict.fromkeys(("kvm_exit", "kvm_exit_idle", "kvm_exit_cache"), Format(
        "u32 vcpu_id, u64 pc, u32 reason", '"[%s]", ' + _symbolic("reason", {64: "IDLE", 65: "CACHE"}))),
}
MIPS = {
    **dict.fromkeys(("kvm_enter", "kvm_reenter"), Format("u64 pc")),
    "kvm_exit": Format("u64 pc, u32 reason", '"[%s]", ' + _symbolic("reason", {
        0: "Interrupt", 27: "Guest Exit", 32: "WAIT", 33: "CACHE", 34: "Signal", 64: "GPSI", 66: "HC"})),
}
