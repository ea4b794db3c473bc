// SPDX-License-Identifier: LGPL-2.1-or-later
#include "events.h"

#include <string.h>

#include "bytes.h"
#include "exits.h"

#define LONG (-1) /* a field as wide as the configured long */
#define COMMON_PID_OFFSET 4
#define COMMON_SIZE 8
#define DEFAULT_PRIO 120

struct field {
	const char *declaration;
	int size;
	bool is_signed;
};

struct format {
	const char *system, *name;
	int id;
	struct field fields[MAX_FIELDS];
	const char *print; /* NULL for kvm_exit, whose tables come from the exit kinds */
};

struct layout {
	int n_fields, size;
	int offsets[MAX_FIELDS], sizes[MAX_FIELDS];
};

/* clang-format off */
#define STATE_BITS "((0x00000000 | 0x00000001 | 0x00000002 | 0x00000004 | 0x00000008 | " \
	"0x00000010 | 0x00000020 | 0x00000040) + 1)"
#define PREEMPTED_BIT "(" STATE_BITS " << 1)"
#define SLEEP_STATE "REC->prev_state & (" PREEMPTED_BIT " - 1)"

#define WAKE_FORMAT \
	{{"char comm[16]", COMM_SIZE, 1}, {"pid_t pid", 4, 1}, {"int prio", 4, 1}, \
	 {"int target_cpu", 4, 1}}, \
	"\"comm=%s pid=%d prio=%d target_cpu=%03d\", " \
	"REC->comm, REC->pid, REC->prio, REC->target_cpu"
#define SOFTIRQ_FORMAT \
	{{"unsigned int vec", 4, 0}}, \
	"\"vec=%u [action=%s]\", REC->vec, __print_symbolic(REC->vec, { 1, \"TIMER\" })"

static const struct field common_fields[] = {
	{"unsigned short common_type", 2, 0}, {"unsigned char common_flags", 1, 0},
	{"unsigned char common_preempt_count", 1, 0}, {"int common_pid", 4, 1},
};

static const struct format formats[N_EVENT_TYPES] = {
	[SCHED_SWITCH] = {"sched", "sched_switch", 319,
		{{"char prev_comm[16]", COMM_SIZE, 1}, {"pid_t prev_pid", 4, 1},
		 {"int prev_prio", 4, 1}, {"long prev_state", LONG, 1},
		 {"char next_comm[16]", COMM_SIZE, 1}, {"pid_t next_pid", 4, 1},
		 {"int next_prio", 4, 1}},
		"\"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s%s ==> "
		"next_comm=%s next_pid=%d next_prio=%d\", "
		"REC->prev_comm, REC->prev_pid, REC->prev_prio, "
		"(" SLEEP_STATE ") ? __print_flags(" SLEEP_STATE ", \"|\", "
		"{ 0x00000001, \"S\" }, { 0x00000002, \"D\" }, { 0x00000004, \"T\" }, "
		"{ 0x00000008, \"t\" }, { 0x00000010, \"X\" }, { 0x00000020, \"Z\" }, "
		"{ 0x00000040, \"P\" }, { 0x00000080, \"I\" }) : \"R\", "
		"REC->prev_state & " PREEMPTED_BIT " ? \"+\" : \"\", "
		"REC->next_comm, REC->next_pid, REC->next_prio"},
	[SCHED_WAKING] = {"sched", "sched_waking", 322, WAKE_FORMAT},
	[SCHED_WAKEUP] = {"sched", "sched_wakeup", 321, WAKE_FORMAT},
	[SCHED_MIGRATE_TASK] = {"sched", "sched_migrate_task", 318,
		{{"char comm[16]", COMM_SIZE, 1}, {"pid_t pid", 4, 1}, {"int prio", 4, 1},
		 {"int orig_cpu", 4, 1}, {"int dest_cpu", 4, 1}},
		"\"comm=%s pid=%d prio=%d orig_cpu=%d dest_cpu=%d\", "
		"REC->comm, REC->pid, REC->prio, REC->orig_cpu, REC->dest_cpu"},
	[KVM_ENTRY] = {"kvm", "kvm_entry", 1448,
		{{"unsigned int vcpu_id", 4, 0}, {"unsigned long rip", LONG, 0},
		 {"bool immediate_exit", 1, 0}},
		"\"vcpu %u, rip 0x%lx\", REC->vcpu_id, REC->rip"},
	[KVM_EXIT] = {"kvm", "kvm_exit", 1439,
		{{"unsigned int exit_reason", 4, 0}, {"unsigned long guest_rip", LONG, 0},
		 {"u32 isa", 4, 0}, {"u64 info1", 8, 0}, {"u64 info2", 8, 0},
		 {"u32 intr_info", 4, 0}, {"u32 error_code", 4, 0}, {"unsigned int vcpu_id", 4, 0}},
		NULL},
	[KVM_VCPU_WAKEUP] = {"kvm", "kvm_vcpu_wakeup", 1378,
		{{"__u64 ns", 8, 0}, {"bool waited", 1, 0}, {"bool valid", 1, 0}},
		"\"%s time %lld ns, polling %s\", REC->waited ? \"wait\" : \"poll\", REC->ns, "
		"REC->valid ? \"valid\" : \"invalid\""},
	[KVM_USERSPACE_EXIT] = {"kvm", "kvm_userspace_exit", 1379,
		{{"__u32 reason", 4, 0}, {"int errno", 4, 1}},
		"\"reason %s (%d)\", __print_symbolic(REC->reason, { 2, \"KVM_EXIT_IO\" }, "
		"{ 6, \"KVM_EXIT_MMIO\" }), REC->reason"},
	[KVM_MSR] = {"kvm", "kvm_msr", 1435,
		{{"unsigned write", 4, 0}, {"u32 ecx", 4, 0}, {"u64 data", 8, 0},
		 {"u8 exception", 1, 0}},
		"\"msr_%s %x = 0x%llx\", REC->write ? \"write\" : \"read\", REC->ecx, REC->data"},
	[KVM_PIO] = {"kvm", "kvm_pio", 1443,
		{{"unsigned int rw", 4, 0}, {"unsigned int port", 4, 0},
		 {"unsigned int size", 4, 0}, {"unsigned int count", 4, 0},
		 {"unsigned int val", 4, 0}},
		"\"pio_%s at 0x%x size %d count %d val 0x%x\", REC->rw ? \"write\" : \"read\", "
		"REC->port, REC->size, REC->count, REC->val"},
	[KVM_MMIO] = {"kvm", "kvm_mmio", 1372,
		{{"u32 type", 4, 0}, {"u32 len", 4, 0}, {"u64 gpa", 8, 0}, {"u64 val", 8, 0}},
		"\"mmio %s len %u gpa 0x%llx val 0x%llx\", __print_symbolic(REC->type, "
		"{ 0, \"unsatisfied-read\" }, { 1, \"read\" }, { 2, \"write\" }), "
		"REC->len, REC->gpa, REC->val"},
	[HRTIMER_EXPIRE_ENTRY] = {"timer", "hrtimer_expire_entry", 378,
		{{"void * hrtimer", LONG, 0}, {"s64 now", 8, 1}, {"void * function", LONG, 0}},
		"\"hrtimer=%p function=%ps now=%llu\", REC->hrtimer, REC->function, "
		"(unsigned long long) REC->now"},
	[HRTIMER_EXPIRE_EXIT] = {"timer", "hrtimer_expire_exit", 377,
		{{"void * hrtimer", LONG, 0}}, "\"hrtimer=%p\", REC->hrtimer"},
	[SOFTIRQ_ENTRY] = {"irq", "softirq_entry", 150, SOFTIRQ_FORMAT},
	[SOFTIRQ_EXIT] = {"irq", "softirq_exit", 149, SOFTIRQ_FORMAT},
	[LOCAL_TIMER_ENTRY] = {"irq_vectors", "local_timer_entry", 92,
		{{"int vector", 4, 1}}, "\"vector=%d\", REC->vector"},
	[FUNCTION] = {"ftrace", "function", 1,
		{{"unsigned long ip", LONG, 0}, {"unsigned long parent_ip", LONG, 0}},
		"\" %ps <-- %ps\", (void *)REC->ip, (void *)REC->parent_ip"},
};
/* clang-format on */

static struct layout layouts[N_EVENT_TYPES];

static int round_up(int value, int unit)
{
	return (value + unit - 1) / unit * unit;
}

/* As the x86 ABIs lay out a struct: nothing is aligned to more than a long. */
static struct layout layout_fields(const struct field *fields, int limit, int offset)
{
	struct layout layout = {0};
	int widest = 4;

	for (int i = 0; i < limit && fields[i].declaration; i++) {
		int size = fields[i].size == LONG ? config.long_size : fields[i].size;
		int alignment = size == COMM_SIZE ? 1 : MIN(size, config.long_size);

		layout.offsets[i] = round_up(offset, alignment);
		layout.sizes[i] = size;
		layout.n_fields++;
		offset = layout.offsets[i] + size;
		widest = MAX(widest, alignment);
	}
	layout.size = round_up(offset, widest);
	return layout;
}

void events_init(void)
{
	for (int type = 0; type < N_EVENT_TYPES; type++)
		layouts[type] = layout_fields(formats[type].fields, MAX_FIELDS, COMMON_SIZE);
}

static void describe_fields(GString *text, const struct field *fields, const struct layout *layout)
{
	for (int i = 0; i < layout->n_fields; i++)
		g_string_append_printf(text, "\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:%d;\n",
				       fields[i].declaration, layout->offsets[i], layout->sizes[i],
				       fields[i].is_signed);
	g_string_append_c(text, '\n');
}

static void describe_kvm_exit(GString *text)
{
	g_string_append(text, "\"vcpu %u reason %s rip 0x%lx info1 0x%016llx\", REC->vcpu_id, "
			      "(REC->isa == 1) ? ");
	exit_reasons_print_format(text, ISA_VMX);
	g_string_append(text, " : ");
	exit_reasons_print_format(text, ISA_SVM);
	g_string_append(text, ", REC->guest_rip, REC->info1");
}

static void add_format(GString *out, enum event_type type)
{
	const struct format *format = &formats[type];
	struct layout common = layout_fields(common_fields, G_N_ELEMENTS(common_fields), 0);
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "name: %s\nID: %d\nformat:\n", format->name, format->id);
	describe_fields(text, common_fields, &common);
	describe_fields(text, format->fields, &layouts[type]);
	g_string_append(text, "print fmt: ");
	if (format->print)
		g_string_append(text, format->print);
	else
		describe_kvm_exit(text);
	g_string_append_c(text, '\n');
	bytes_add_text(out, text->str, 8);
}

static int system_end(int first)
{
	int end = first;

	while (end < N_EVENT_TYPES && g_str_equal(formats[end].system, formats[first].system))
		end++;
	return end;
}

void events_add_ftrace_formats(GString *out)
{
	bytes_add_int(out, config.functions != 0, 4);
	if (config.functions)
		add_format(out, FUNCTION);
}

void events_add_formats(GString *out)
{
	int n_systems = 0;

	for (int first = 0; first < FUNCTION; first = system_end(first))
		n_systems++;
	bytes_add_int(out, n_systems, 4);
	for (int first = 0; first < FUNCTION; first = system_end(first)) {
		bytes_add_string(out, formats[first].system);
		bytes_add_int(out, system_end(first) - first, 4);
		for (int type = first; type < system_end(first); type++)
			add_format(out, type);
	}
}

bool event_is_kvm(enum event_type type)
{
	return type >= KVM_ENTRY && type <= KVM_MMIO;
}

int event_size(enum event_type type)
{
	return layouts[type].size;
}

void event_encode(const struct event *event, int pid, char *record)
{
	const struct layout *layout = &layouts[event->type];

	bytes_store(record, formats[event->type].id, 2);
	bytes_store(record + COMMON_PID_OFFSET, pid, 4);
	for (int i = 0; i < layout->n_fields; i++) {
		char *at = record + layout->offsets[i];

		if (layout->sizes[i] == COMM_SIZE)
			memcpy(at, event->fields[i].named->name, COMM_SIZE);
		else
			bytes_store(at, event->fields[i].number, layout->sizes[i]);
	}
}

/* clang-format off */
#define TASK_FIELDS(task) {.named = (task)}, {(task)->pid}, {DEFAULT_PRIO}
/* clang-format on */

struct event event_switch(const struct task *prev, int prev_state, const struct task *next)
{
	return (struct event){SCHED_SWITCH, {TASK_FIELDS(prev), {prev_state}, TASK_FIELDS(next)}};
}

struct event event_wake(enum event_type type, const struct task *task, int target_cpu)
{
	return (struct event){type, {TASK_FIELDS(task), {target_cpu}}};
}

struct event event_migrate(const struct task *task, int from_cpu, int to_cpu)
{
	return (struct event){SCHED_MIGRATE_TASK, {TASK_FIELDS(task), {from_cpu}, {to_cpu}}};
}
