// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/list.h"

#include <string.h>

#include "base/files.h"

static const char list_tag[] = "vmshark list";

static void append_word(GString *list, const char *word)
{
	g_string_append_len(list, word, (gssize)strlen(word) + 1);
}

int list_create(const struct request *request, struct error *err)
{
	g_autofree GOptionEntry *entries = request_option_entries((struct request *)request);
	g_autoptr(GString) list = g_string_new(NULL);

	append_word(list, list_tag);
	for (const GOptionEntry *entry = entries; entry->long_name; entry++) {
		char *const one[] = {entry->arg == G_OPTION_ARG_FILENAME ? *(char **)entry->arg_data
									 : NULL,
				     NULL};
		const bool repeats = entry->arg == G_OPTION_ARG_FILENAME_ARRAY && *entry->long_name;

		if (entry->arg == G_OPTION_ARG_NONE && *(gboolean *)entry->arg_data)
			g_string_append_printf(list, "--%s%c", entry->long_name, '\0');
		for (char *const *value = repeats ? *(char ***)entry->arg_data : one;
		     value && *value; value++)
			g_string_append_printf(list, "--%s=%s%c", entry->long_name, *value, '\0');
	}

	/* Absolute, so that none looks like an option. ".." must stay: it may follow a symlink. */
	g_autofree char *here = g_get_current_dir();

	for (char **path = request->paths; *path; path++) {
		if (!g_path_is_absolute(*path))
			g_string_append_printf(list, "%s/", here);
		append_word(list, *path);
	}
	return memory_file_create(list->str, list->len, 0, err);
}

bool list_sniff(const char *path)
{
	return file_starts_with(path, list_tag, sizeof(list_tag));
}

int list_read(const char *path, struct request *request, struct error *err)
{
	g_autofree GOptionEntry *entries = request_option_entries(request);
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autoptr(GPtrArray) words = g_ptr_array_new();
	g_autoptr(GError) failure = NULL;
	g_autofree char *content = NULL;
	gsize size;

	if (!g_file_get_contents(path, &content, &size, &failure))
		return error_set(err, -EIO, "%s", failure->message);
	for (char *word = content; word < content + size; word += strlen(word) + 1)
		g_ptr_array_add(words, word);

	int argc = (int)words->len;

	g_ptr_array_add(words, NULL);

	char **argv = (char **)words->pdata;

	g_option_context_set_help_enabled(context, FALSE);
	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &failure))
		return error_set(err, -EBADMSG, "%s: %s", path, failure->message);
	return request->paths ? 0 : error_set(err, -EBADMSG, "%s: the list names no file", path);
}
