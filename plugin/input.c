// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * libkshark's data-input interface. A folder or a list opens a whole session. A single file opens
 * alone, as it does in stock KernelShark, whose saved sessions name each file by itself.
 */
#include "input.h"

#include "admission.h"
#include "arenas.h"
#include "base/array.h"
#include "base/text.h"
#include "heap.h"
#include "hooks.h"
#include "restore.h"
#include "session/list.h"
#include "stand_in.h"
#include "streams.h"

static struct admission *prepared;

PLUGIN_EXPORT const char *KSHARK_INPUT_FORMAT(void)
{
	return VMSHARK_DATA_FORMAT;
}

/* A broken ".dat" file is ours too, so that the user hears what is wrong with it. */
PLUGIN_EXPORT bool KSHARK_INPUT_CHECK(const char *path)
{
	return g_file_test(path, G_FILE_TEST_IS_DIR) || g_str_has_suffix(path, ".dat") ||
	       dat_file_sniff(path) || list_sniff(path) || restore_serves(path);
}

bool plugin_is_in_charge(void)
{
	for (const struct kshark_dri_list *input = kshark_current()->inputs; input;
	     input = input->next)
		if (!strcmp(input->interface->data_format, VMSHARK_DATA_FORMAT))
			return input->interface->check_data == KSHARK_INPUT_CHECK;
	return true;
}

static bool is_for_another_plugin(const char *path)
{
	for (const struct kshark_dri_list *input = kshark_current()->inputs; input;
	     input = input->next)
		if (input->interface->check_data(path))
			return input->interface->check_data != KSHARK_INPUT_CHECK;
	return false;
}

/* This is where the threads start that will make the entries. */
static int admit(const char *path, enum admission_way way, struct error *err)
{
	if (!addresses_are_limited())
		heap_bulk_begin();

	const int status = admission_ask(path, way, &prepared, err);

	heap_bulk_end();
	return status;
}

int input_prepare(const char *path, enum admission_way way, struct error *err)
{
	input_forget();
	if (is_for_another_plugin(path))
		return 0;
	return admit(path, way, err);
}

void input_forget(void)
{
	g_clear_pointer(&prepared, admission_free);
}

static int stream_open(struct kshark_data_stream *ks, struct machine *machine, guint buffer,
		       struct error *err)
{
	const int status = stand_in_open(ks, machine, buffer, err);

	if (!status)
		stream_attach(ks, machine, buffer);
	return status;
}

/* Returns the stream's id. */
static int further_stream_open(struct machine *machine, guint buffer, struct error *err)
{
	struct kshark_context *context = kshark_current();
	const int sd = kshark_add_stream(context);

	if (sd < 0)
		return error_set(err, sd, "%s: KernelShark has no room for another stream",
				 machine->file->path);
	if (stream_open(context->stream[sd], machine, buffer, err)) {
		kshark_remove_stream(context, sd);
		return -EBADMSG;
	}
	return sd;
}

/* KernelShark gives its default plugins only to the stream that it asked for. */
static void add_default_plugins(const GArray *stream_ids)
{
	struct kshark_context *context = kshark_current();

	if (kshark_find_plugin_by_name(context->plugins, "sched_events"))
		array_for_each(const int, sd, stream_ids)
			kshark_tep_handle_plugins(context, *sd);
}

static int streams_open(struct kshark_data_stream *ks, struct session *chosen, struct error *err)
{
	struct session *session = streams_session();
	const guint first_new = session->machines->len;
	g_autoptr(GArray) further = g_array_new(FALSE, FALSE, sizeof(int));
	const int status = stream_open(ks, chosen->machines->pdata[0], 0, err);

	if (status)
		return status;
	if (!first_new)
		session->options = chosen->options;
	while (chosen->machines->len)
		g_ptr_array_add(session->machines, g_ptr_array_steal_index(chosen->machines, 0));
	for (guint i = first_new; i < session->machines->len; i++) {
		struct machine *machine = session->machines->pdata[i];

		for (guint buffer = i == first_new; buffer < machine->file->buffers->len;
		     buffer++) {
			const int sd = further_stream_open(machine, buffer, err);

			if (sd < 0)
				streams_warn(err->text);
			else
				g_array_append_val(further, sd);
		}
	}
	add_default_plugins(further);
	return 0;
}

static int path_open(struct kshark_data_stream *ks, struct error *err)
{
	int status = 0;

	streams_adopt();
	if (!prepared || strcmp(prepared->path, ks->file) != 0) {
		input_forget();
		status = admit(ks->file, ADMIT_BESIDE, err);
	}
	if (!status)
		status = streams_open(ks, prepared->chosen, err);
	if (!status)
		ptr_array_for_each(const char, warning, prepared->opened.warnings)
			streams_warn(warning);
	if (!status && prepared->request.overhead && window_hooks.overhead_given)
		window_hooks.overhead_given(prepared->request.overhead);
	input_forget();
	return status;
}

static int saved_stream_open(struct kshark_data_stream *ks, struct error *err)
{
	struct session *session = streams_session();
	guint buffer;
	struct machine *machine = restore_next(session, &buffer);

	return machine ? stream_open(ks, machine, buffer, err)
		       : error_set(err, -ENOENT, "the saved session has no further stream");
}

PLUGIN_EXPORT int KSHARK_INPUT_INITIALIZER(struct kshark_data_stream *ks)
{
	struct error err;
	const int status = (restore_serves(ks->file) ? saved_stream_open : path_open)(ks, &err);

	if (status) {
		text_complain("%s", err.text);
		if (window_hooks.refused)
			window_hooks.refused(err.text);
	}
	return status;
}

/* Never called, as our streams pass for libtracecmd's; libkshark only wants it to exist. */
PLUGIN_EXPORT int KSHARK_INPUT_DEINITIALIZER(G_GNUC_UNUSED struct kshark_data_stream *ks)
{
	return 0;
}
