// SPDX-License-Identifier: LGPL-2.1-or-later
#include "exits.h"

#define TOTAL_WEIGHT 90 /* so that one exit in nine is a halt */
#define SYMBOL_SIZE 0x100

#define MSR_TSC_DEADLINE 0x6e0
#define MSR_X2APIC_ICR 0x830
#define MSR_TSC_ADJUST 0x3b
#define PORT_SERIAL 0x3f8
#define PORT_VIRTIO_NOTIFY 0xc050
#define GPA_VIRTIO_NOTIFY 0xfe003000
#define GPA_DEVICE_REGISTER 0xfebc00d0

/* clang-format off */
const struct exit_kind exit_kinds[N_EXIT_KINDS] = {
	{{{12, "HLT"}, {0x78, "hlt"}}, 10, SYMBOL_HALT, .detail = DETAIL_HALT},
	{{{1, "EXTERNAL_INTERRUPT"}, {0x60, "interrupt"}}, 20, .symbol = SYMBOL_COPY},
	{{{10, "CPUID"}, {0x72, "cpuid"}}, 3, .symbol = SYMBOL_CPUID},
	{{{40, "PAUSE_INSTRUCTION"}, {0x77, "pause"}}, 6, .symbol = SYMBOL_SPIN},
	{{{48, "EPT_VIOLATION"}, {0x400, "npf"}}, 7, .symbol = SYMBOL_CLEAR_PAGE},
	{{{32, "MSR_WRITE"}, {0x7c, "msr"}}, 20, SYMBOL_WRITE_MSR,
	 DETAIL_MSR, MSR_TSC_DEADLINE, .write = true},
	{{{32, "MSR_WRITE"}, {0x7c, "msr"}}, 8, SYMBOL_WRITE_MSR,
	 DETAIL_MSR, MSR_X2APIC_ICR, .write = true},
	{{{31, "MSR_READ"}, {0x7c, "msr"}}, 3, SYMBOL_READ_MSR,
	 DETAIL_MSR, MSR_TSC_ADJUST, .write = false},
	{{{30, "IO_INSTRUCTION"}, {0x7b, "io"}}, 3, SYMBOL_IOWRITE,
	 DETAIL_PORT, PORT_SERIAL, .write = true, .to_user_space = true},
	{{{30, "IO_INSTRUCTION"}, {0x7b, "io"}}, 3, SYMBOL_NOTIFY,
	 DETAIL_PORT, PORT_VIRTIO_NOTIFY, .write = true},
	{{{49, "EPT_MISCONFIG"}, {0x400, "npf"}}, 3, SYMBOL_IOWRITE,
	 DETAIL_MMIO, GPA_DEVICE_REGISTER, .write = true, .to_user_space = true},
	{{{49, "EPT_MISCONFIG"}, {0x400, "npf"}}, 4, SYMBOL_NOTIFY,
	 DETAIL_MMIO, GPA_VIRTIO_NOTIFY, .write = true},
};
/* clang-format on */

static const char *const symbol_names[N_SYMBOLS] = {
	[SYMBOL_WRITE_MSR] = "native_write_msr",
	[SYMBOL_READ_MSR] = "native_read_msr",
	[SYMBOL_CPUID] = "native_cpuid",
	[SYMBOL_TICK] = "tick_sched_timer",
	[SYMBOL_IOWRITE] = "iowrite32",
	[SYMBOL_NOTIFY] = "vp_notify",
	[SYMBOL_COPY] = "copy_user_generic_string",
	[SYMBOL_CLEAR_PAGE] = "clear_page_erms",
	[SYMBOL_SPIN] = "queued_spin_lock_slowpath",
	[SYMBOL_HALT] = "native_safe_halt",
};

const struct exit_kind *exit_kind_draw(struct rng *rng)
{
	const struct exit_kind *kind = exit_kinds;

	for (int left = rng_below(rng, TOTAL_WEIGHT); left >= kind->weight; kind++)
		left -= kind->weight;
	return kind;
}

void exit_reasons_print_format(GString *out, enum isa isa)
{
	g_string_append_printf(out, "__print_symbolic(REC->exit_reason%s",
			       isa == ISA_VMX ? " & 0xffff" : "");
	for (int i = 0; i < N_EXIT_KINDS; i++) {
		const struct exit_reason *reason = &exit_kinds[i].reason[isa];
		g_autofree char *row = g_strdup_printf(isa == ISA_VMX ? ", { %u, \"%s\" }"
								      : ", { 0x%03x, \"%s\" }",
						       reason->code, reason->name);

		if (!g_strrstr(out->str, row))
			g_string_append(out, row);
	}
	g_string_append_c(out, ')');
}

uint64_t symbol_address(int symbol)
{
	uint64_t text = config.long_size == 8 ? 0xffffffff81000000 : 0xc1000000;

	return text + (uint64_t)symbol * SYMBOL_SIZE;
}

uint64_t symbol_draw_address(enum symbol symbol, struct rng *rng)
{
	return symbol_address(symbol) + rng_below(rng, SYMBOL_SIZE / 2);
}

void symbols_add_kallsyms(GString *text)
{
	/* A symbol ends where the next begins, so the last needs a successor. */
	for (int i = 0; i <= N_SYMBOLS; i++)
		g_string_append_printf(text, "%" PRIx64 " T %s\n", symbol_address(i),
				       i < N_SYMBOLS ? symbol_names[i] : "_etext");
}
