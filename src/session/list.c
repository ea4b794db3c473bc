// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/list.h"

#include <string.h>

#include "base/files.h"

/* Far more than the kernel lets a command line hold. */
#define MAX_LIST_SIZE (16 << 20)
/* GLib allocates several times for each, and grows the array of paths by one at a time. */
#define MAX_LIST_WORDS 65536

static const char list_tag[] = "vmshark list";

static void append_word(GString *list, const char *word)
{
	g_string_append_len(list, word, (gssize)strlen(word) + 1);
}

/* ".." must stay: it may follow a symlink. */
static char *absolute(const char *here, const char *path)
{
	return !path || g_path_is_absolute(path) ? g_strdup(path)
						 : g_strconcat(here, "/", path, NULL);
}

int list_create(const struct request *request, struct error *err)
{
	g_autofree char *here = g_get_current_dir(), *overhead = absolute(here, request->overhead);
	struct request sent = *request;
	g_autofree GOptionEntry *entries = request_option_entries(&sent);
	g_autoptr(GString) list = g_string_new(NULL);

	sent.overhead = overhead;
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
	/* Absolute, so that none looks like an option. */
	for (char **path = request->paths; *path; path++) {
		g_autofree char *word = absolute(here, *path);

		append_word(list, word);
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
	size_t size;
	const int status = file_read_small(path, MAX_LIST_SIZE, &content, &size, err);

	if (status) {
		error_prefix(err, path);
		return status;
	}
	for (char *word = content; word < content + size; word += strlen(word) + 1) {
		if (words->len > MAX_LIST_WORDS)
			return error_set(err, -E2BIG, "%s: more than %d paths and options", path,
					 MAX_LIST_WORDS);
		g_ptr_array_add(words, word);
	}

	int argc = (int)words->len;

	g_ptr_array_add(words, NULL);

	char **argv = (char **)words->pdata;

	g_option_context_set_help_enabled(context, FALSE);
	g_option_context_add_main_entries(context, entries, NULL);
	if (!g_option_context_parse(context, &argc, &argv, &failure))
		return error_set(err, -EBADMSG, "%s: %s", path, failure->message);
	return request->paths ? 0 : error_set(err, -EBADMSG, "%s: the list names no file", path);
}
