// SPDX-License-Identifier: LGPL-2.1-or-later
#include "filter.h"

#include <glib.h>

struct tep_event_filter *advanced_filter_copy(struct kshark_data_stream *ks)
{
	if (!kshark_tep_filter_is_set(ks))
		return NULL;

	struct tep_handle *tep = kshark_get_tep(ks);
	struct tep_event_filter *filter = tep_filter_alloc(tep);

	for (int i = 0; i < tep_get_events_count(tep); i++) {
		const struct tep_event *event = tep_get_event(tep, i);
		g_autofree char *condition = kshark_tep_filter_make_string(ks, event->id);

		if (!condition || !strcmp(condition, "FALSE"))
			continue;

		/* An event that was chosen with no condition reads back as TRUE, which does not
		 * parse. */
		const bool always = !strcmp(condition, "TRUE");
		g_autofree char *rule = g_strdup_printf("%s/%s%s%s", event->system, event->name,
							always ? "" : ":", always ? "" : condition);

		tep_filter_add_filter_str(filter, rule);
	}
	return filter;
}
