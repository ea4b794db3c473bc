// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/kvm_events.h"

#include <inttypes.h>

#include "dat/print_format.h"

#define NO_CODE UINT64_MAX
#define ALL_BITS UINT64_MAX
#define PORT_SHIFT 16
#define MIPS_WAIT 32
#define MIPS_SIGNAL 34
#define RISCV_WFI 0x10500073
#define RISCV_INTERRUPT (UINT64_C(1) << 63)
#define SLEEPING_BITS UINT64_C(3)
#define MAX_STATE_BITS 16

/* The events of one family of architectures. */
static const struct family {
	const char *system, *entry, *reentry, *exit, *vcpu_id, *record_arguments;
	const char *halt_end; /* in place of kvm_vcpu_wakeup */
	bool may_run_others;
} families[] = {
	/* clang-format off */
	/* x86, arm64 and riscv */
	{.system = "kvm", .entry = "kvm_entry", .exit = "kvm_exit", .vcpu_id = "vcpu_id",
	 .record_arguments = "-e kvm"},
	/* loongarch and MIPS */
	{.system = "kvm", .entry = "kvm_enter", .reentry = "kvm_reenter", .exit = "kvm_exit",
	 .vcpu_id = "vcpu_id", .record_arguments = "-e kvm"},
	{.system = "kvm", .entry = "kvm_s390_sie_enter", .exit = "kvm_s390_sie_exit", .vcpu_id = "id",
	 .record_arguments = "-e kvm"},
	/* powerpc has three kinds of KVM. */
	{.system = "kvm_hv", .entry = "kvm_guest_enter", .exit = "kvm_guest_exit", .vcpu_id = "vcpu_id",
	 .record_arguments = "-e kvm -e kvm_hv", .halt_end = "kvmppc_vcore_wakeup",
	 .may_run_others = true},
	{.system = "kvm_pr", .exit = "kvm_exit", .record_arguments = "-e kvm -e kvm_pr"},
	{.system = "kvm_booke", .exit = "kvm_exit", .record_arguments = "-e kvm -e kvm_booke"},
	/* clang-format on */
};

struct code_name {
	uint64_t code;
	const char *name;
};

/* riscv's print format has no table. */
static const struct code_name riscv_names[] = {
	{2, "ILLEGAL_INSTRUCTION"},
	{10, "SBI_CALL"},
	{20, "INSTRUCTION_GUEST_PAGE_FAULT"},
	{21, "LOAD_GUEST_PAGE_FAULT"},
	{22, "VIRTUAL_INSTRUCTION"},
	{23, "STORE_GUEST_PAGE_FAULT"},
	{RISCV_INTERRUPT | 1, "SOFTWARE_INTERRUPT"},
	{RISCV_INTERRUPT | 5, "TIMER_INTERRUPT"},
	{RISCV_INTERRUPT | 9, "EXTERNAL_INTERRUPT"},
	{0, NULL},
};

/*
 * How to read an exit. A row applies if the event has the fields `code`, `pc` and `when`, and the
 * last holds `when_value`; the first that applies is used.
 */
static const struct exit_rule {
	const char *when;
	int64_t when_value;
	const char *code, *pc;
	uint64_t code_mask;
	uint64_t halts[2];
	/* With `halts`, this field must hold the value too. Alone, it makes any exit a halt. */
	const char *halt_if;
	uint64_t halt_value;
	const char *port_field;
	uint64_t port_code;
	uint64_t first_detail; /* unless 0, codes from here on say more of the exit before */
	const struct code_name *names;
	int table;	 /* which of the format's tables names the code */
	bool low_kernel; /* the kernel's addresses are not above user space's */
} exit_rules[] = {
	/* clang-format off */
	/* x86, VMX and SVM */
	{.when = "isa", .when_value = 1, .code = "exit_reason", .code_mask = 0xffff, .pc = "guest_rip",
	 .halts = {12, NO_CODE}, .port_field = "info1", .port_code = 30},
	{.when = "isa", .when_value = 2, .code = "exit_reason", .code_mask = UINT32_MAX, .table = 1,
	 .pc = "guest_rip", .halts = {0x78, 0xa6}, .port_field = "info1", .port_code = 0x7b},
	/*
	 * arm64: a trap, then anything else; the same for Linux 4, in which a trap's number went
	 * from 1 to 2; and with no exception type
	 */
	{.when = "ret", .when_value = 2, .code = "esr_ec", .code_mask = ALL_BITS, .pc = "vcpu_pc",
	 .halts = {1, NO_CODE}},
	{.code = "ret", .code_mask = INT32_MAX, .pc = "vcpu_pc", .halts = {NO_CODE, NO_CODE}},
	{.when = "idx", .when_value = 1, .code = "exit_reason", .code_mask = ALL_BITS, .pc = "vcpu_pc",
	 .halts = {1, NO_CODE}},
	{.when = "idx", .when_value = 2, .code = "exit_reason", .code_mask = ALL_BITS, .pc = "vcpu_pc",
	 .halts = {1, NO_CODE}},
	{.code = "idx", .code_mask = INT32_MAX, .pc = "vcpu_pc", .halts = {NO_CODE, NO_CODE}},
	{.code = "exit_reason", .code_mask = ALL_BITS, .pc = "vcpu_pc", .halts = {1, NO_CODE}},
	/* riscv */
	{.code = "scause", .code_mask = ALL_BITS, .pc = "sepc", .halts = {22, NO_CODE},
	 .halt_if = "stval", .halt_value = RISCV_WFI, .names = riscv_names},
	/* powerpc: HV, which deals with H_CEDE before it logs the exit; then PR and Book E */
	{.code = "trap", .code_mask = UINT32_MAX, .pc = "pc", .halts = {NO_CODE, NO_CODE},
	 .halt_if = "ceded"},
	{.code = "exit_nr", .code_mask = UINT32_MAX, .pc = "pc", .halts = {NO_CODE, NO_CODE}},
	/* s390 */
	{.code = "icptcode", .code_mask = ALL_BITS, .pc = "pswaddr", .halts = {0x1c, NO_CODE},
	 .low_kernel = true},
	/* MIPS; and loongarch, whose codes all lie below these */
	{.code = "reason", .code_mask = UINT32_MAX, .pc = "pc", .halts = {MIPS_WAIT, NO_CODE},
	 .first_detail = MIPS_WAIT},
	/* clang-format on */
};

enum halt_effect {
	KEEPS_HALT,
	ALWAYS_HALT,
	HALT_IF_ZERO,
};

/* Events that follow an exit and say more about it. */
static const struct detail_rule {
	const char *system, *event, *field;
	enum detail_kind kind;
	enum halt_effect effect;
} detail_rules[] = {
	{"kvm", "kvm_msr", "ecx", DETAIL_MSR, KEEPS_HALT},
	{"kvm", "kvm_pio", "port", DETAIL_PORT, KEEPS_HALT},
	{"kvm", "kvm_mmio", "gpa", DETAIL_MMIO, KEEPS_HALT},
	{"kvm", "kvm_fast_mmio", "gpa", DETAIL_MMIO, KEEPS_HALT},
	{"kvm", "kvm_cpuid", "function", DETAIL_CPUID, KEEPS_HALT},
	{"kvm", "kvm_apic", "reg", DETAIL_APIC, KEEPS_HALT},
	{"kvm", "kvm_hypercall", "nr", DETAIL_HYPERCALL, KEEPS_HALT},
	{"kvm", "kvm_hvc_arm64", "r0", DETAIL_HYPERCALL, KEEPS_HALT},
	{"kvm", "kvm_wfx_arm64", "is_wfe", DETAIL_NONE, HALT_IF_ZERO},
	{"kvm", "kvm_wfx", "is_wfe", DETAIL_NONE, HALT_IF_ZERO},
	{"kvm_hv", "kvm_hcall_enter", "req", DETAIL_HYPERCALL, KEEPS_HALT},
	{"kvm", "kvm_s390_handle_diag", "code", DETAIL_HYPERCALL, KEEPS_HALT},
	{"kvm", "kvm_s390_intercept_instruction", "instruction", DETAIL_INSTRUCTION, KEEPS_HALT},
	{"kvm", "kvm_exit_idle", "pc", DETAIL_NONE, ALWAYS_HALT},
};

G_STATIC_ASSERT(G_N_ELEMENTS(detail_rules) <= MAX_DETAIL_RULES);
G_STATIC_ASSERT(EVENT_DETAIL + MAX_DETAIL_RULES <= 32);

static int bind_event(struct kvm_events *events, const char *system, const char *name,
		      unsigned kind)
{
	const int id = name ? dat_formats_id(events->formats, system, name) : -1;

	if (id >= 0)
		events->kinds[id] = kind;
	return id;
}

static struct dat_field field_of(const struct kvm_events *events, int id, const char *name)
{
	return name ? dat_formats_field(events->formats, id, name) : (struct dat_field){0};
}

/* The first whose entry the file has, or else whose exit. */
static const struct family *family_of(const struct dat_formats *formats)
{
	const struct family *const end = families + G_N_ELEMENTS(families);

	for (const struct family *family = families; family < end; family++)
		if (family->entry && dat_formats_id(formats, family->system, family->entry) >= 0)
			return family;
	for (const struct family *family = families; family < end; family++)
		if (dat_formats_id(formats, family->system, family->exit) >= 0)
			return family;
	return families;
}

static void bind_exit_rules(struct kvm_events *events)
{
	const int id = events->exit_id;

	for (size_t i = 0; i < G_N_ELEMENTS(exit_rules) && events->n_exit_rules < MAX_EXIT_RULES;
	     i++) {
		const struct exit_rule *rule = &exit_rules[i];
		const struct bound_exit_rule bound = {
			rule,
			field_of(events, id, rule->when),
			field_of(events, id, rule->code),
			field_of(events, id, rule->pc),
			field_of(events, id, rule->halt_if),
			field_of(events, id, rule->port_field),
		};

		if (bound.code.size && (bound.when.size || !rule->when) &&
		    (bound.pc.size || strcmp(rule->code, "exit_reason") != 0))
			events->exit_rules[events->n_exit_rules++] = bound;
	}
}

static void bind_kvm(struct kvm_events *events)
{
	const struct family *family = family_of(events->formats);
	int id;

	events->entry_id = bind_event(events, family->system, family->entry, EVENT_ENTRY);
	bind_event(events, family->system, family->reentry, EVENT_ENTRY);
	events->exit_id = bind_event(events, family->system, family->exit, EVENT_EXIT);
	events->vcpu_id = field_of(events, events->entry_id, family->vcpu_id);
	events->kernel_lacks_entries = !family->entry;
	events->may_run_others = family->may_run_others;
	bind_exit_rules(events);
	for (size_t i = 0; i < G_N_ELEMENTS(detail_rules); i++) {
		id = bind_event(events, detail_rules[i].system, detail_rules[i].event,
				EVENT_DETAIL + i);
		events->detail_fields[i] = field_of(events, id, detail_rules[i].field);
	}
	id = family->halt_end ? bind_event(events, family->system, family->halt_end, EVENT_HALT_END)
			      : bind_event(events, "kvm", "kvm_vcpu_wakeup", EVENT_HALT_END);
	events->halt_ns = field_of(events, id, "ns");
	bind_event(events, "kvm", "kvm_userspace_exit", EVENT_TO_USER);
	events->fpu_load =
		field_of(events, bind_event(events, "kvm", "kvm_fpu", EVENT_FPU), "load");
}

static struct wake_fields bind_wake(struct kvm_events *events, const char *name, unsigned kind,
				    const char *cpu)
{
	const int id = bind_event(events, "sched", name, kind);

	return (struct wake_fields){field_of(events, id, "pid"), field_of(events, id, cpu)};
}

static void bind_scheduler(struct kvm_events *events)
{
	const int id = bind_event(events, "sched", "sched_switch", EVENT_SWITCH);

	events->prev_pid = field_of(events, id, "prev_pid");
	events->prev_state = field_of(events, id, "prev_state");
	events->next_pid = field_of(events, id, "next_pid");
	for (int bit = 0; bit < MAX_STATE_BITS && id >= 0; bit++) {
		g_autofree char *name = dat_task_state_name(events->formats, INT64_C(1) << bit);

		events->preempted_bits |= (uint64_t)(strchr(name, '+') != NULL) << bit;
		events->unknown_bits |= (uint64_t)(strpbrk(name, "XxZ") != NULL) << bit;
		/* With a broken print format, only the bits that all kernels share can be told. */
		if (!bit && g_ascii_isdigit(*name))
			events->unknown_bits = ~SLEEPING_BITS;
	}
	events->wakeup = bind_wake(events, "sched_wakeup", EVENT_WAKEUP, "target_cpu");
	events->waking = bind_wake(events, "sched_waking", EVENT_WAKING, "target_cpu");
	events->migrate = bind_wake(events, "sched_migrate_task", EVENT_MIGRATE, "dest_cpu");
}

struct kvm_events *kvm_events_new(struct dat_formats *formats)
{
	struct kvm_events *events = g_new0(struct kvm_events, 1);

	events->formats = formats;
	dat_formats_lock();
	bind_kvm(events);
	bind_scheduler(events);
	dat_formats_unlock();
	return events;
}

/* Of a 64-bit guest or a 32-bit one. Such addresses are countless, and no file names them. */
static bool is_user_address(uint64_t pc)
{
	return pc < (UINT64_C(1) << 30) || (pc > UINT32_MAX && pc <= INT64_MAX);
}

static bool is_halt(const struct bound_exit_rule *bound, uint64_t code,
		    const struct dat_event *exit)
{
	const struct exit_rule *rule = bound->rule;
	const bool listed = (code == rule->halts[0]) | (code == rule->halts[1]);

	if (G_LIKELY(!rule->halt_if))
		return listed;

	const uint64_t value = dat_field_read(bound->halt_if, exit);

	return rule->halts[0] == NO_CODE ? value : listed && value == rule->halt_value;
}

void kvm_exit_decode(const struct kvm_events *events, const struct dat_event *exit, bool wants_pc,
		     struct exit_site *site)
{
	for (int i = 0; i < events->n_exit_rules; i++) {
		const struct bound_exit_rule *bound = &events->exit_rules[i];
		const struct exit_rule *rule = bound->rule;

		if (rule->when && dat_field_read(bound->when, exit) != rule->when_value)
			continue;

		const uint64_t code = dat_field_read(bound->code, exit) & rule->code_mask;
		const uint64_t pc = wants_pc ? dat_field_read(bound->pc, exit) : 0;
		const bool is_port = bound->port.size && code == rule->port_code;

		*site = (struct exit_site){
			.rule = i,
			.code = code,
			.halt = is_halt(bound, code, exit),
			.pc = rule->low_kernel || !is_user_address(pc) ? pc : 0,
			.detail_kind = is_port ? DETAIL_PORT : DETAIL_NONE,
			.detail = is_port ? (uint16_t)(dat_field_read(bound->port, exit) >>
						       PORT_SHIFT)
					  : 0,
		};
		return;
	}
	*site = (struct exit_site){.rule = MAX_EXIT_RULES};
}

bool kvm_exit_is_detail(const struct kvm_events *events, const struct dat_event *exit)
{
	const struct bound_exit_rule *bound = events->exit_rules;

	return events->n_exit_rules && bound->rule->first_detail &&
	       (uint64_t)dat_field_read(bound->code, exit) >= bound->rule->first_detail;
}

/* MIPS logs a halt as Guest Exit, GPSI and WAIT. A signal may follow any exit, and caused none. */
static void exit_narrow(const struct kvm_events *events, const struct dat_event *exit,
			struct exit_site *site)
{
	struct exit_site narrower;

	kvm_exit_decode(events, exit, false, &narrower);
	if (narrower.code == MIPS_SIGNAL)
		return;
	site->code = narrower.code;
	site->halt = narrower.halt;
}

/* Without its operands, as icpt_insn_decoder() in the kernel's asm/sie.h has it. */
static uint64_t s390_opcode(uint64_t instruction)
{
	static const struct {
		uint8_t first, shift, mask;
	} extended[] = {{0x01, 48, 0xff}, {0xaa, 48, 0x0f}, {0xb2, 48, 0xff}, {0xb9, 48, 0xff},
			{0xe3, 48, 0xff}, {0xe5, 48, 0xff}, {0xeb, 16, 0xff}, {0xc8, 48, 0x0f}};
	const uint64_t first = instruction >> 56;

	for (size_t i = 0; i < G_N_ELEMENTS(extended); i++)
		if (extended[i].first == first)
			return first << 8 | (instruction >> extended[i].shift & extended[i].mask);
	return first;
}

static void detail_add(const struct kvm_events *events, const struct dat_event *event,
		       struct exit_site *site)
{
	const unsigned index = kvm_event_kind(events, event) - EVENT_DETAIL;
	const struct detail_rule *rule = &detail_rules[index];
	const uint64_t value = dat_field_read(events->detail_fields[index], event);

	if (rule->kind > site->detail_kind ||
	    (rule->kind == DETAIL_PORT && site->detail_kind == DETAIL_PORT)) {
		site->detail_kind = rule->kind;
		site->detail = rule->kind == DETAIL_INSTRUCTION ? s390_opcode(value) : value;
	}
	if (rule->effect != KEEPS_HALT)
		site->halt = rule->effect == ALWAYS_HALT || !value;
}

void kvm_detail_decode(const struct kvm_events *events, const struct dat_event *event,
		       struct exit_site *site)
{
	if (event->id == events->exit_id)
		exit_narrow(events, event, site);
	else
		detail_add(events, event, site);
}

uint32_t kvm_mere_details(void)
{
	uint32_t kinds = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(detail_rules); i++)
		kinds |= detail_rules[i].effect == KEEPS_HALT ? EVENT_BIT(EVENT_DETAIL + i) : 0;
	return kinds;
}

char *kvm_reason_name(const struct kvm_events *events, const struct exit_site *site)
{
	if (site->rule >= events->n_exit_rules)
		return g_strdup("unknown");

	const struct exit_rule *rule = events->exit_rules[site->rule].rule;

	dat_formats_lock();

	const char *name = dat_value_name(events->formats, events->exit_id, rule->code, rule->table,
					  site->code);

	dat_formats_unlock();
	for (const struct code_name *own = rule->names; !name && own && own->name; own++)
		if (own->code == site->code)
			name = own->name;
	return name ? g_strdup(name) : g_strdup_printf("%" PRIu64, site->code);
}

char *kvm_detail_name(const struct exit_site *site)
{
	static const char *const names[] = {NULL,	 "APIC", "CPUID", "instruction",
					    "hypercall", "MMIO", "port",  "MSR"};

	if (!site->detail_kind)
		return NULL;
	return g_strdup_printf("%s 0x%" PRIx64, names[site->detail_kind], site->detail);
}

const char *kvm_record_arguments(const struct kvm_events *events)
{
	return family_of(events->formats)->record_arguments;
}
