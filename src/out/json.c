// SPDX-License-Identifier: LGPL-2.1-or-later
#include "out/json.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

json_object *json_text(const char *text)
{
	if (!text)
		return NULL;
	if (g_utf8_validate(text, -1, NULL))
		return json_object_new_string(text);

	g_autofree char *valid = g_utf8_make_valid(text, -1);

	return json_object_new_string(valid);
}

json_object *json_trace_id(uint64_t trace_id)
{
	g_autofree char *text = trace_id ? g_strdup_printf("0x%016" PRIx64, trace_id) : NULL;

	return json_text(text);
}

json_object *json_unit(bool in_ticks)
{
	return json_text(in_ticks ? "ticks" : "ns");
}

json_object *json_put_array(json_object *object, const char *key)
{
	json_object *array = json_object_new_array();

	json_put(object, key, array);
	return array;
}

json_object *json_append_object(json_object *array)
{
	json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

void json_print(json_object *object, bool pretty)
{
	const int layout = pretty ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : 0;
	const char *text =
		json_object_to_json_string_ext(object, layout | JSON_C_TO_STRING_NOSLASHESCAPE);
	g_autoptr(GString) safe = g_string_new(NULL);

	text_append_json(safe, text, strlen(text));
	puts(safe->str);
	json_object_put(object);
}
