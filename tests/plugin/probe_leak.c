// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * After merging streams, libkshark 2.2 frees the row array of each but the first. The plugin made
 * that array, so a suppression for it would hide the plugin's own leaks too. Standing in front of
 * the merge keeps just that array reachable.
 */
#include <dlfcn.h>
#include <glib.h>

#include "../../plugin/versions.h"
#include "probe.h"

struct kshark_entry **kshark_merge_data_entries(struct kshark_entry_data_set *buffers,
						kshark_buffer_count n_buffers)
{
	static GSList *volatile forgotten;
	__typeof__(kshark_merge_data_entries) *stock = dlsym(RTLD_NEXT, __func__);

	forgotten = g_slist_prepend(forgotten, buffers[0].data);
	return stock(buffers, n_buffers);
}
