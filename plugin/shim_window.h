// SPDX-License-Identifier: LGPL-2.1-or-later
/* How the shim lets the plugin stand before the window's three ways to load. */
#pragma once

enum window_load {
	WINDOW_OPEN,
	WINDOW_APPEND,
	WINDOW_RESTORE,
};

/* A method of KsMainWindow; `path` is a QString. */
typedef void (*window_load_method)(void *window, const void *path);

/* It calls `stock`, or does not. */
typedef void (*window_guard)(enum window_load load, window_load_method stock, void *window,
			     const void *path);

/* The shim's variable of that type, for dlsym(). */
#define WINDOW_GUARD_NAME "vmshark_window_guard"
