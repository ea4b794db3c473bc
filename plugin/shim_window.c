// SPDX-License-Identifier: LGPL-2.1-or-later
#include "shim_window.h"

#include <dlfcn.h>

#include "arenas.h"
#include "kshark.h"

PLUGIN_EXPORT window_guard vmshark_window_guard;

__attribute__((constructor)) static void before_any_thread(void)
{
	arenas_share_if_limited();
}

static void pass(enum window_load load, window_load_method stock, void *window, const void *path)
{
	if (vmshark_window_guard)
		vmshark_window_guard(load, stock, window, path);
	else
		stock(window, path);
}

#define GUARDED(symbol, load)                                                                      \
	PLUGIN_EXPORT void symbol(void *window, const void *path);                                 \
	void symbol(void *window, const void *path)                                                \
	{                                                                                          \
		pass(load, dlsym(RTLD_NEXT, __func__), window, path);                              \
	}

GUARDED(_ZN12KsMainWindow12loadDataFileERK7QString, WINDOW_OPEN)
GUARDED(_ZN12KsMainWindow14appendDataFileERK7QString, WINDOW_APPEND)
GUARDED(_ZN12KsMainWindow11loadSessionERK7QString, WINDOW_RESTORE)
