// SPDX-License-Identifier: LGPL-2.1-or-later
#include "calibrate/kinds.h"

const struct kind_recipe kind_recipes[N_MEASURED_KINDS] = {
	[KIND_TRACEPOINT] = {"raw_syscalls", {"sys_enter", "sys_exit"}, NULL},
	[KIND_SYSCALL] = {"syscalls", {"sys_enter_getppid", "sys_exit_getppid"}, NULL},
	[KIND_KPROBE] = {NULL, {"on_entry"}, NULL},
	[KIND_KRETPROBE] = {NULL, {"on_return"}, NULL},
	[KIND_FUNCTION] = {"ftrace", {"function"}, "function"},
	[KIND_FUNCTION_GRAPH] = {"ftrace", {"funcgraph_entry", "funcgraph_exit"}, "function_graph"},
	[KIND_MARKER] = {"ftrace", {"print"}, NULL},
};
