// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * kshark-probe STEP...
 *
 * A step is an action with its arguments, or a view, which prints one line of JSON. The tables
 * below list both. The first action that fails ends the run with status 1.
 */
#include <dlfcn.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "probe.h"

static int64_t number(const char *text)
{
	return g_ascii_strtoll(text, NULL, 10);
}

static struct kshark_data_stream *stream_at(const struct probe *probe, const char *sd)
{
	return kshark_get_data_stream(probe->context, (int)number(sd));
}

static void rows_free(struct probe *probe)
{
	for (ssize_t i = 0; i < probe->n_rows; i++)
		free(probe->rows[i]);
	free(probe->rows);
	probe->rows = NULL;
	probe->n_rows = 0;
}

/* "plugin-NAME.so" is known as NAME. */
static bool register_plugin(struct probe *probe, char **args)
{
	const char *start = strrchr(args[0], '-') + 1;
	g_autofree char *name = g_strndup(start, strcspn(start, "."));

	/* A leak in a library that has been unloaded cannot be suppressed by its name. */
	return dlopen(args[0], RTLD_NOW | RTLD_NODELETE) &&
	       kshark_register_plugin(probe->context, name, args[0]);
}

static void attach_plugins(struct kshark_context *context, struct kshark_data_stream *stream)
{
	for (struct kshark_plugin_list *plugin = context->plugins; plugin; plugin = plugin->next)
		if (plugin->process_interface)
			kshark_handle_dpi(stream,
					  kshark_register_plugin_to_stream(
						  stream, plugin->process_interface, true),
					  KSHARK_PLUGIN_INIT);
}

static bool open_path(struct probe *probe, char **args)
{
	const int first = kshark_open(probe->context, args[0]);

	if (first < 0 || kshark_tep_init_all_buffers(probe->context, first) < 0)
		return false;
	for (int sd = first; sd < probe->context->n_streams; sd++)
		attach_plugins(probe->context, probe->context->stream[sd]);
	return true;
}

static bool load(struct probe *probe, G_GNUC_UNUSED char **args)
{
	rows_free(probe);
	probe->n_rows = kshark_load_all_entries(probe->context, &probe->rows);
	return probe->n_rows > 0;
}

static bool append_path(struct probe *probe, char **args)
{
	const int first = probe->context->n_streams;

	if (!open_path(probe, args))
		return false;
	probe->n_rows = kshark_append_all_entries(probe->context, probe->rows, probe->n_rows, first,
						  &probe->rows);
	return probe->n_rows > 0;
}

static bool close_all(struct probe *probe, G_GNUC_UNUSED char **args)
{
	rows_free(probe);
	kshark_close_all(probe->context);
	return true;
}

static bool close_stream(struct probe *probe, char **args)
{
	rows_free(probe);
	return !kshark_close(probe->context, (int)number(args[0]));
}

/* By itself: libkshark cannot load all streams if their ids have a hole. */
static bool load_stream(struct probe *probe, char **args)
{
	rows_free(probe);
	probe->n_rows = kshark_load_entries(probe->context, (int)number(args[0]), &probe->rows);
	return probe->n_rows > 0;
}

/* FROM and TO, in place, as cp does it. */
static bool overwrite(G_GNUC_UNUSED struct probe *probe, char **args)
{
	g_autofree char *content = NULL;
	gsize size;
	FILE *file =
		g_file_get_contents(args[0], &content, &size, NULL) ? fopen(args[1], "w") : NULL;

	if (!file)
		return false;
	fwrite(content, 1, size, file);
	return !fclose(file);
}

/* STREAM, a kshark_filter_type, and a pid, a CPU or the name of an event. */
static bool add_filter(struct probe *probe, char **args)
{
	struct kshark_data_stream *stream = stream_at(probe, args[0]);
	const int id = g_ascii_isdigit(*args[2]) ? (int)number(args[2])
						 : kshark_find_event_id(stream, args[2]);

	kshark_filter_add_id(probe->context, stream->stream_id, (int)number(args[1]), id);
	return id >= 0;
}

static bool add_advanced_filter(struct probe *probe, char **args)
{
	return kshark_tep_add_filter_str(stream_at(probe, args[0]), args[1]) >= 0;
}

static bool apply_filters(struct probe *probe, G_GNUC_UNUSED char **args)
{
	kshark_filter_all_entries(probe->context, probe->rows, probe->n_rows);
	return true;
}

static bool set_offset(struct probe *probe, char **args)
{
	kshark_set_clock_offset(probe->context, probe->rows, probe->n_rows, (int)number(args[0]),
				number(args[1]));
	return true;
}

static bool export_streams(struct probe *probe, char **args)
{
	struct kshark_config_doc *session = kshark_session_config_new(KS_CONFIG_JSON);
	const bool saved = kshark_export_all_dstreams(probe->context, &session) &&
			   kshark_save_config_file(args[0], session);

	kshark_free_config_doc(session);
	return saved;
}

static bool import_streams(struct probe *probe, char **args)
{
	struct kshark_config_doc *session =
		kshark_open_config_file(args[0], "kshark.config.session");

	if (!session)
		return false;
	probe->n_rows = kshark_import_all_dstreams(probe->context, session, &probe->rows);
	kshark_free_config_doc(session);
	return probe->n_rows > 0;
}

static const struct step {
	const char *name;
	int n_args;
	bool (*act)(struct probe *probe, char **args);
	json_object *(*view)(const struct probe *probe);
} steps[] = {
	{"plugin", 1, .act = register_plugin},
	{"open", 1, .act = open_path},
	{"load", 0, .act = load},
	{"append", 1, .act = append_path},
	{"close", 0, .act = close_all},
	{"close-stream", 1, .act = close_stream},
	{"load-stream", 1, .act = load_stream},
	{"overwrite", 2, .act = overwrite},
	{"filter", 3, .act = add_filter},
	{"advanced-filter", 2, .act = add_advanced_filter},
	{"apply-filters", 0, .act = apply_filters},
	{"offset", 2, .act = set_offset},
	{"export", 1, .act = export_streams},
	{"import", 1, .act = import_streams},
	{"streams", .view = view_streams},
	{"rows", .view = view_rows},
	{"texts", .view = view_texts},
	{"fields", .view = view_fields},
	{"links", .view = view_links},
	{"matrix", .view = view_matrix},
	{"mapping", .view = view_mapping},
};

static const struct step *step_find(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
		if (!strcmp(name, steps[i].name))
			return &steps[i];
	return NULL;
}

static bool step_run(const struct step *step, struct probe *probe, char **args, FILE *out)
{
	if (step->act)
		return step->act(probe, args);

	json_object *view = step->view(probe);

	fprintf(out, "%s\n", json_object_to_json_string_ext(view, JSON_C_TO_STRING_PLAIN));
	json_object_put(view);
	return !fflush(out);
}

int main(int argc, char **argv)
{
	/* libkshark chats on stdout, which is for the views alone. */
	FILE *out = fdopen(dup(STDOUT_FILENO), "w");
	struct probe probe = {0};
	int at = 1;

	if (!out || dup2(STDERR_FILENO, STDOUT_FILENO) < 0 || !kshark_instance(&probe.context))
		g_error("cannot start libkshark");
	probe.context->filter_mask =
		KS_TEXT_VIEW_FILTER_MASK | KS_GRAPH_VIEW_FILTER_MASK | KS_EVENT_VIEW_FILTER_MASK;
	while (at < argc) {
		const struct step *step = step_find(argv[at]);

		if (!step || at + step->n_args >= argc ||
		    !step_run(step, &probe, argv + at + 1, out)) {
			fprintf(stderr, "kshark-probe: the step \"%s\" failed\n", argv[at]);
			break;
		}
		at += 1 + step->n_args;
	}

	/* Tear down as the window does, so that mistakes of ownership show. */
	rows_free(&probe);
	kshark_free(probe.context);
	fclose(out);
	return at < argc;
}
