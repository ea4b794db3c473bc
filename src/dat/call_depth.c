// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/call_depth.h"

#include "base/vector.h"

#define MAX_DEPTH 512
#define RECENT_BITS 14

/* A function has depth i + 1 if its caller was last seen at depth i. */
struct stack {
	VECTOR(const char *) functions; /* their names, which compare by address */
};

struct dat_call_depths {
	struct dat_formats *formats;
	int id, n_cpus;
	struct dat_field callee, caller;
	struct stack *stacks;
	struct recent {
		uint64_t address;
		const char *name;
	} recent[1 << RECENT_BITS];
};

struct dat_call_depths *dat_call_depths_new(struct dat_formats *formats, int n_cpus)
{
	const int id = dat_formats_id(formats, "ftrace", "function");

	if (id < 0)
		return NULL;

	struct dat_call_depths *depths = g_new0(struct dat_call_depths, 1);

	depths->formats = formats;
	depths->id = id;
	depths->n_cpus = n_cpus;
	depths->stacks = g_new0(struct stack, n_cpus);
	dat_formats_lock();
	depths->callee = dat_formats_field(formats, id, "ip");
	depths->caller = dat_formats_field(formats, id, "parent_ip");
	dat_formats_unlock();
	return depths;
}

void dat_call_depths_free(struct dat_call_depths *depths)
{
	if (!depths)
		return;
	for (int cpu = 0; cpu < depths->n_cpus; cpu++)
		g_free(depths->stacks[cpu].functions.at);
	g_free(depths->stacks);
	g_free(depths);
}

static const char *function_in(struct dat_call_depths *depths, struct dat_field field,
			       const struct dat_event *event)
{
	const uint64_t address = dat_field_read(field, event);
	struct recent *recent =
		&depths->recent[(address ^ address >> RECENT_BITS) % G_N_ELEMENTS(depths->recent)];

	if (recent->address != address) {
		const struct dat_symbol *symbol =
			dat_symbols_find(dat_formats_symbols(depths->formats), address);

		*recent = (struct recent){address, symbol ? symbol->name : NULL};
	}
	return recent->name;
}

static void stack_put(struct stack *stack, size_t depth, const char *function)
{
	if (function && depth < stack->functions.n)
		stack->functions.at[depth] = function;
	else if (function && depth < MAX_DEPTH)
		*vector_push(&stack->functions) = function;
}

unsigned dat_call_depth(struct dat_call_depths *depths, const struct dat_event *event)
{
	if (event->id != depths->id)
		return 0;

	const char *caller = function_in(depths, depths->caller, event);
	struct stack *stack = &depths->stacks[event->run->cpu];
	size_t depth = 0;

	if (!caller)
		return 0;
	while (depth < stack->functions.n && stack->functions.at[depth] != caller)
		depth++;
	if (depth == stack->functions.n)
		stack_put(stack, depth = 0, caller);
	stack_put(stack, depth + 1, function_in(depths, depths->callee, event));
	return depth;
}
