// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/symbols.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

struct dat_symbols {
	char *text;
	GArray *by_address; /* struct dat_symbol, with a zeroed one after the last */
};

/* "ADDRESS TYPE NAME", perhaps with a tab and a module. */
static void line_parse(GArray *found, char *line)
{
	char *rest;
	const uint64_t address = g_ascii_strtoull(line, &rest, 16);

	if (rest == line || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
		return;

	char *name = rest + 3;

	name[strcspn(name, " \t")] = '\0';
	/* Absolute symbols and ARM's mapping symbols name no code. */
	if (*name && *name != '$' && g_ascii_tolower(rest[1]) != 'a')
		g_array_append_vals(found, &(struct dat_symbol){address, name}, 1);
}

/* Of several names for one address, the file's first comes last, and so covers what follows. */
static int compare_symbols(const void *left, const void *right)
{
	const struct dat_symbol *a = left, *b = right;

	return a->address == b->address ? COMPARE(b->name, a->name)
					: COMPARE(a->address, b->address);
}

struct dat_symbols *dat_symbols_new(char *kallsyms)
{
	struct dat_symbols *symbols = g_new(struct dat_symbols, 1);

	symbols->text = kallsyms;
	symbols->by_address = g_array_new(TRUE, FALSE, sizeof(struct dat_symbol));
	for (char *line; (line = strsep(&kallsyms, "\n"));)
		line_parse(symbols->by_address, line);
	g_array_sort(symbols->by_address, compare_symbols);
	return symbols;
}

void dat_symbols_free(struct dat_symbols *symbols)
{
	if (!symbols)
		return;
	g_array_unref(symbols->by_address);
	g_free(symbols->text);
	g_free(symbols);
}

static int compare_with_extent(const void *key, const void *element)
{
	const uint64_t address = *(const uint64_t *)key;
	const struct dat_symbol *symbol = element;

	return address > symbol->address && address < symbol[1].address
		       ? 0
		       : COMPARE(address, symbol->address);
}

/* By bsearch(), which picks among the names for one address as trace-cmd report does. */
const struct dat_symbol *dat_symbols_find(const struct dat_symbols *symbols, uint64_t address)
{
	return bsearch(&address, symbols->by_address->data, symbols->by_address->len,
		       sizeof(struct dat_symbol), compare_with_extent);
}
