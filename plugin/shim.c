// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Preloaded into KernelShark by the launcher. It changes nothing until our plugin is registered,
 * and all works without it, except for files that libtracecmd cannot read.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "kshark.h"

static bool plugin_is_registered(void)
{
	for (const struct kshark_dri_list *input = kshark_current()->inputs; input;
	     input = input->next)
		if (!strcmp(input->interface->data_format, VMSHARK_DATA_FORMAT))
			return true;
	return false;
}

/* libkshark gives every name that ends in ".dat" to libtracecmd, and asks no plugin. */
PLUGIN_EXPORT bool kshark_tep_check_data(const char *path)
{
	bool (*stock)(const char *) = dlsym(RTLD_NEXT, __func__);

	return !plugin_is_registered() && stock(path);
}

/* A saved session asks for each instance by name. It was opened with its file already. */
PLUGIN_EXPORT int kshark_tep_open_buffer(struct kshark_context *context, int sd, const char *name)
{
	int (*stock)(struct kshark_context *, int, const char *) = dlsym(RTLD_NEXT, __func__);
	const struct kshark_data_stream *top = kshark_get_data_stream(context, sd);

	for (int next = sd + 1; top && next <= context->stream_info.max_stream_id; next++) {
		struct kshark_data_stream *ks = kshark_get_data_stream(context, next);

		if (ks && !strcmp(ks->file, top->file) && !strcmp(ks->name, name))
			return next;
	}
	return stock(context, sd, name);
}

/* Programs that KernelShark starts must not inherit us. The launcher put us last. */
__attribute__((constructor)) static void leave_environment(void)
{
	const char *preload = getenv("LD_PRELOAD");
	const char *last = preload ? strrchr(preload, ':') : NULL;
	Dl_info self;

	/* A wrapper script that stands in for KernelShark has to pass us on. */
	if (!last || !dlsym(RTLD_DEFAULT, "_ZN12KsMainWindow16staticMetaObjectE") ||
	    !dladdr(leave_environment, &self) || strcmp(last + 1, self.dli_fname) != 0)
		return;

	char *others = strndup(preload, last - preload);

	if (others && *others)
		setenv("LD_PRELOAD", others, true);
	else
		unsetenv("LD_PRELOAD");
	free(others);
}
