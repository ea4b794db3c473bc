// SPDX-License-Identifier: LGPL-2.1-or-later
/* vmshark info: machines, peers, clocks, sync options, the vCPU map and lost events. */
#include "cli/info.h"

#include <stdio.h>

#include "base/array.h"
#include "cli/cli.h"
#include "cli/table.h"

static gboolean verbose, headers_only;

/* With several sessions, --guest picks those that have such a guest. */
static int select_sessions(struct invocation *call, GPtrArray *selected, struct error *err)
{
	struct machine *guest;
	int status = 0;

	ptr_array_for_each(struct session, session, call->opened.sessions)
		if (!(status = session_requested_guest(session, &call->request, &guest, err)))
			g_ptr_array_add(selected, session);
	return selected->len ? 0 : status;
}

static int info_run(struct invocation *call, struct error *err)
{
	g_autoptr(GPtrArray) sessions = g_ptr_array_new();
	const int status = select_sessions(call, sessions, err);

	if (status)
		return status;

	json_object *root = json_object_new_object();
	json_object *machines = json_put_array(root, "machines");
	bool in_ticks = false;

	for (guint i = 0; i < sessions->len; i++) {
		struct session *session = sessions->pdata[i];
		const struct machine *only =
			call->request.guest ? session_find(session, call->request.guest) : NULL;

		if (!headers_only)
			cli_read(session, WANT_CENSUS | WANT_ALIGNMENT);
		in_ticks |= session->reference->in_ticks;
		if (!call->json) {
			if (sessions->len > 1)
				printf("%sSession %u of %u\n", i ? "\n" : "", i + 1, sessions->len);
			info_print_text(session, only, verbose);
			continue;
		}
		ptr_array_for_each(const struct machine, machine, session->machines) {
			if (only && machine != only)
				continue;

			json_object *object = json_append_object(machines);

			info_fill_json(object, machine, verbose);
			json_put_int(object, "session", i + 1);
		}
	}
	json_put(root, "unit", json_unit(in_ticks));
	if (call->json)
		json_print(root, true);
	else
		json_object_put(root);
	return 0;
}

static const GOptionEntry options[] = {
	{"verbose", 'v', 0, G_OPTION_ARG_NONE, &verbose,
	 "Also decode the GUEST and TIME_SHIFT options in full", NULL},
	{"headers", 0, 0, G_OPTION_ARG_NONE, &headers_only,
	 "Read no events: no counts and no alignment", NULL},
	G_OPTION_ENTRY_NULL,
};

const struct command info_command = {
	.name = "info",
	.summary = "Describe the machines, their peers, clocks, vCPUs and lost events.",
	.options = options,
	.headers_only = &headers_only,
	.takes_several_sessions = true,
	.run = info_run,
};
