// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Preloaded into KernelShark by the launcher. This file changes nothing until our plugin is
 * registered, and the shim's other files change no result. Without the shim all works, though more
 * slowly, except for files that libtracecmd cannot read.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "kshark.h"
#include "shim_merge.h"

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
PLUGIN_EXPORT int kshark_tep_open_buffer(struct kshark_context *kshark_ctx, int sd,
					 const char *buffer_name)
{
	int (*stock)(struct kshark_context *, int, const char *) = dlsym(RTLD_NEXT, __func__);
	const struct kshark_data_stream *top = kshark_get_data_stream(kshark_ctx, sd);

	for (int next = sd + 1; top && next <= kshark_ctx->stream_info.max_stream_id; next++) {
		struct kshark_data_stream *ks = kshark_get_data_stream(kshark_ctx, next);

		if (ks && !strcmp(ks->file, top->file) && !strcmp(ks->name, buffer_name))
			return next;
	}
	return stock(kshark_ctx, sd, buffer_name);
}

#define MATCH_VISIBLE_CPU "_ZN7KsUtils15matchCPUVisibleEP14kshark_contextP12kshark_entryiPi"

/*
 * For every CPU, KernelShark goes through all rows to find the ranges where it has visible ones.
 * With no filter, that is always one range, from the CPU's first row to the end.
 */
PLUGIN_EXPORT struct kshark_entry_collection *
kshark_register_data_collection(struct kshark_context *kshark_ctx, struct kshark_entry **data,
				size_t n_rows, matching_condition_func cond, int sd, int *values,
				size_t n_val, size_t margin)
{
	struct kshark_data_stream *ks = kshark_get_data_stream(kshark_ctx, sd);
	const bool is_simple =
		plugin_is_registered() && n_rows && !margin && ks && kshark_is_tep(ks) &&
		(void *)cond == dlsym(RTLD_DEFAULT, MATCH_VISIBLE_CPU) &&
		!kshark_filter_is_set(kshark_ctx, sd) && !kshark_tep_filter_is_set(ks);
	size_t n_needed = is_simple ? 1 : n_rows;

	if (is_simple && !kshark_hash_id_find(ks->idle_cpus, *values))
		while (n_needed < n_rows && !cond(kshark_ctx, data[n_needed - 1], sd, values))
			n_needed++;

	struct kshark_entry_collection *collection =
		kshark_add_collection_to_list(kshark_ctx, &kshark_ctx->collections, data, n_needed,
					      cond, sd, values, n_val, margin);

	if (is_simple && collection && collection->size)
		collection->break_points[0] = n_rows - 1;
	return collection;
}

/* Its only caller frees the row array of every stream but the first, at each load and reload. */
PLUGIN_EXPORT struct kshark_entry **kshark_merge_data_entries(struct kshark_entry_data_set *buffers,
							      kshark_buffer_count n_buffers)
{
	struct kshark_entry **(*stock)(struct kshark_entry_data_set *, kshark_buffer_count) =
		dlsym(RTLD_NEXT, __func__);

	if (n_buffers < 2 || !plugin_is_registered())
		return stock(buffers, n_buffers);

	struct kshark_entry **merged = streams_merge(buffers, n_buffers);

	if (merged) {
		free(buffers[0].data);
		buffers[0].data = NULL;
	}
	return merged;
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
