// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * A kernel's symbols. libtraceevent takes 50 ms to parse a real kallsyms, which is longer than
 * vmshark takes for all else in a small recording. Any thread may look up.
 */
#pragma once
#include <stdint.h>

struct dat_symbol {
	uint64_t address;
	const char *name;
};

struct dat_symbols;

/* Takes over `kallsyms`. */
struct dat_symbols *dat_symbols_new(char *kallsyms);
void dat_symbols_free(struct dat_symbols *symbols);

/* The symbol that `address` lies in, or NULL. The last one has no known size. */
const struct dat_symbol *dat_symbols_find(const struct dat_symbols *symbols, uint64_t address);
