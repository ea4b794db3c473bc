// SPDX-License-Identifier: LGPL-2.1-or-later
/* The kinds of VM exit, and the guest kernel functions that they come from. */
#ifndef GEN_EXITS_H
#define GEN_EXITS_H

#include "config.h"
#include "random.h"

enum exit_detail {
	DETAIL_NONE,
	DETAIL_HALT,
	DETAIL_MSR,
	DETAIL_PORT,
	DETAIL_MMIO
};

struct exit_reason {
	unsigned int code;
	const char *name; /* as the kernel's print format has it */
};

enum symbol {
	SYMBOL_WRITE_MSR,
	SYMBOL_READ_MSR,
	SYMBOL_CPUID,
	SYMBOL_TICK,
	SYMBOL_IOWRITE,
	SYMBOL_NOTIFY,
	SYMBOL_COPY,
	SYMBOL_CLEAR_PAGE,
	SYMBOL_SPIN,
	SYMBOL_HALT,
	N_SYMBOLS
};

struct exit_kind {
	struct exit_reason reason[N_ISAS];
	int weight;
	enum symbol symbol;
	enum exit_detail detail;
	uint32_t address; /* the MSR, port or guest physical address */
	bool write;
	bool to_user_space;
};

#define N_EXIT_KINDS 12
extern const struct exit_kind exit_kinds[N_EXIT_KINDS];

const struct exit_kind *exit_kind_draw(struct rng *rng);
/* Appends the __print_symbolic() call that names the reasons of one isa. */
void exit_reasons_print_format(GString *out, enum isa isa);

/* Numbers past N_SYMBOLS go on at the same spacing. */
uint64_t symbol_address(int symbol);
uint64_t symbol_draw_address(enum symbol symbol, struct rng *rng);
void symbols_add_kallsyms(GString *text);

#endif
