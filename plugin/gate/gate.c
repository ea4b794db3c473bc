// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * plugin-vmshark.so, which needs only libc and so loads into any KernelShark. If that is the one
 * we were built for, it loads the plugin's body from its own folder, and hands out the body's
 * entry points. Otherwise it has none, and KernelShark goes on without us.
 */
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "abi.h"

#define BODY "vmshark-window.so"

static void *body;

__attribute__((constructor)) static void body_load(void)
{
	char own_path[PATH_MAX], path[PATH_MAX + sizeof(BODY)];
	Dl_info self;

	if (!abi_check() || !dladdr(body_load, &self) || !realpath(self.dli_fname, own_path))
		return;
	snprintf(path, sizeof(path), "%s/" BODY, dirname(own_path));
	body = dlopen(path, RTLD_NOW);
	if (!body)
		fprintf(stderr, "vmshark: %s; %s\n", dlerror(), REBUILD_ADVICE);
}

/* For an indirect function, dlsym() returns what its resolver does, which may be NULL. */
#define ENTRY_POINT(name)                                                                          \
	__attribute__((used)) static void (*resolve_##name(void))(void)                            \
	{                                                                                          \
		return body ? dlsym(body, #name) : NULL;                                           \
	}                                                                                          \
	__attribute__((visibility("default"), ifunc("resolve_" #name))) void name(void)

ENTRY_POINT(kshark_data_plugin_initializer);
ENTRY_POINT(kshark_data_plugin_deinitializer);
ENTRY_POINT(kshark_input_check);
ENTRY_POINT(kshark_input_format);
ENTRY_POINT(kshark_input_initializer);
ENTRY_POINT(kshark_input_deinitializer);
ENTRY_POINT(kshark_plugin_menu_initializer);
