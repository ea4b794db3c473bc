// SPDX-License-Identifier: LGPL-2.1-or-later
/* libkshark's headers, which are not written for the warnings that we turn on. */
#pragma once

#pragma GCC system_header

#include <libkshark-model.h>
#include <libkshark-plugin.h>
#include <libkshark-tepdata.h>
#include <libkshark.h>

#include "versions.h"

#define PLUGIN_EXPORT __attribute__((visibility("default")))

/* The name of our input interface. */
#define VMSHARK_DATA_FORMAT "vmshark"

static inline struct kshark_context *kshark_current(void)
{
	struct kshark_context *context = NULL;

	kshark_instance(&context);
	return context;
}
