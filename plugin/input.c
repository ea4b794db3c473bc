// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * libkshark's data-input interface. A folder or a list opens a whole session. A single file opens
 * alone, as it does in stock KernelShark, whose saved sessions name each file by itself.
 */
#include "base/array.h"
#include "base/text.h"
#include "hooks.h"
#include "session/list.h"
#include "stand_in.h"
#include "streams.h"

PLUGIN_EXPORT const char *KSHARK_INPUT_FORMAT(void)
{
	return VMSHARK_DATA_FORMAT;
}

/* A broken ".dat" file is ours too, so that the user hears what is wrong with it. */
PLUGIN_EXPORT bool KSHARK_INPUT_CHECK(const char *path)
{
	return g_file_test(path, G_FILE_TEST_IS_DIR) || g_str_has_suffix(path, ".dat") ||
	       dat_file_sniff(path) || list_sniff(path);
}

static int request_for(const char *path, struct request *request, struct error *err)
{
	const char *const paths[] = {path, NULL};

	if (list_sniff(path))
		return list_read(path, request, err);
	request->paths = g_strdupv((char **)paths);
	request->no_peers = !g_file_test(path, G_FILE_TEST_IS_DIR);
	return 0;
}

static int session_choose(const struct opened *opened, const struct request *request,
			  struct session **session, struct error *err)
{
	struct machine *guest;
	int index = 0;

	if (opened->sessions->len > 1)
		index = window_hooks.choose_session ? window_hooks.choose_session(opened) : -1;
	if (index < 0)
		return opened_ambiguous(opened, err);
	*session = opened->sessions->pdata[index];
	if (session_requested_guest(*session, request, &guest, err))
		return -EINVAL;
	if (guest)
		session_keep_guest(*session, guest);
	return 0;
}

/* KernelShark does not survive an append that brings no rows, so that is refused here. */
static int check_for_rows(struct session *session, guint first_new, struct error *err)
{
	const struct machine *first = session->machines->pdata[first_new];

	session_link(session);
	for (guint i = first_new; i < session->machines->len; i++)
		if (machine_has_events_in(session->machines->pdata[i], session->options.from,
					  session->options.to))
			return 0;
	if (first->file->damage->len)
		return error_set(err, -EBADMSG, "%s", (char *)first->file->damage->pdata[0]);
	return error_set(err, -ENODATA, "%s: there are no events to show", first->file->path);
}

static int further_stream_open(struct machine *machine, guint buffer, struct error *err)
{
	struct kshark_context *context = kshark_current();
	const int sd = kshark_add_stream(context);

	if (sd < 0)
		return error_set(err, sd, "%s: KernelShark has no room for another stream",
				 machine->file->path);
	if (stand_in_open(context->stream[sd], machine, buffer, err)) {
		kshark_remove_stream(context, sd);
		return -EBADMSG;
	}
	stream_attach(context->stream[sd], machine, buffer);
	return 0;
}

/* KernelShark gives its default plugins only to the stream that it asked for. */
static void add_default_plugins(int first_sd)
{
	struct kshark_context *context = kshark_current();

	if (!kshark_find_plugin_by_name(context->plugins, "sched_events"))
		return;
	for (int sd = first_sd + 1; sd <= context->stream_info.max_stream_id; sd++)
		if (stream_of(kshark_get_data_stream(context, sd)))
			kshark_tep_handle_plugins(context, sd);
}

static int streams_open(struct kshark_data_stream *ks, struct session *chosen, struct error *err)
{
	struct session *session = streams_session();
	const guint first_new = session->machines->len;

	if (!first_new)
		session->options = chosen->options;
	while (chosen->machines->len)
		g_ptr_array_add(session->machines, g_ptr_array_steal_index(chosen->machines, 0));

	int status = check_for_rows(session, first_new, err);

	if (!status)
		status = stand_in_open(ks, session->machines->pdata[first_new], 0, err);
	if (status)
		return status;
	stream_attach(ks, session->machines->pdata[first_new], 0);
	for (guint i = first_new; i < session->machines->len; i++) {
		struct machine *machine = session->machines->pdata[i];

		for (guint buffer = i == first_new; buffer < machine->file->buffers->len; buffer++)
			if (further_stream_open(machine, buffer, err))
				streams_warn(err->text);
	}
	add_default_plugins(ks->stream_id);
	return 0;
}

PLUGIN_EXPORT int KSHARK_INPUT_INITIALIZER(struct kshark_data_stream *ks)
{
	struct request request = {0};
	struct opened opened = {0};
	struct session *chosen = NULL;
	struct error err;
	int status = request_for(ks->file, &request, &err);

	streams_adopt();
	if (!status)
		status = sessions_open(&request, &opened, &err);
	if (!status)
		status = session_choose(&opened, &request, &chosen, &err);
	if (!status && chosen)
		status = streams_open(ks, chosen, &err);
	if (opened.warnings)
		ptr_array_for_each(const char, warning, opened.warnings)
			streams_warn(warning);
	if (status) {
		text_complain("%s", err.text);
		if (window_hooks.refused)
			window_hooks.refused(err.text);
	}
	opened_clear(&opened);
	request_clear(&request);
	return status;
}

/* Never called, as our streams pass for libtracecmd's; libkshark only wants it to exist. */
PLUGIN_EXPORT int KSHARK_INPUT_DEINITIALIZER(G_GNUC_UNUSED struct kshark_data_stream *ks)
{
	return 0;
}
