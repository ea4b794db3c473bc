// SPDX-License-Identifier: LGPL-2.1-or-later
#include "functions.h"

#include "exits.h"

#define FIRST_FUNCTION (N_SYMBOLS + 1)
#define MAX_CALLED 4000
#define CALLERS 3	    /* of each function */
#define SCATTER 2654435761U /* a prime, which spreads the called functions over the table */
#define CALL_OFFSET 0x2b
#define MODULE_SHARE 8 /* the last eighth is in a module */

static const char *const subsystems[] = {"__kvm",   "vmx",   "tcp_v4", "ext4", "blk_mq", "rcu",
					 "hrtimer", "sched", "__mmu",  "pci",  "virtio"};
static const char *const verbs[] = {"update", "get",   "put",	"handle", "alloc",
				    "free",   "check", "flush", "lookup"};
static const char *const nouns[] = {"page", "entry", "state", "queue", "request", "irq", "load"};

#define WORD_FOR(words, number) (words)[(number) % G_N_ELEMENTS(words)]

char *functions_kallsyms(void)
{
	GString *text = g_string_new(NULL);

	symbols_add_kallsyms(text);
	for (int i = 0; i < config.symbols; i++)
		g_string_append_printf(
			text, "%" PRIx64 " %c %s_%s_%s_%d%s\n", symbol_address(FIRST_FUNCTION + i),
			i % 3 ? 't' : 'T', WORD_FOR(subsystems, i), WORD_FOR(verbs, i),
			WORD_FOR(nouns, i), i,
			i >= config.symbols - config.symbols / MODULE_SHARE ? "\t[kvm]" : "");
	return g_string_free(text, FALSE);
}

/* Never the last symbol, which has no end. */
static uint64_t function_address(int64_t rank)
{
	return symbol_address(FIRST_FUNCTION + (int)(rank * SCATTER % (config.symbols - 1)));
}

/* As in a kernel, a few functions take most of the calls. */
struct event function_call_draw(struct rng *rng)
{
	int64_t rank = rng_duration(rng, (struct range){1, MAX_CALLED});
	int64_t caller = rank / 2 + rng_below(rng, CALLERS);

	return (struct event){FUNCTION,
			      {{function_address(rank)}, {function_address(caller) + CALL_OFFSET}}};
}
