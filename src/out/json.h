// SPDX-License-Identifier: LGPL-2.1-or-later
/* Short forms for building JSON with json-c. A NULL value is JSON's null. */
#pragma once

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

/* Bytes that are not UTF-8 become U+FFFD. */
json_object *json_text(const char *text);

/* A trace id as "0x...", or null for 0. */
json_object *json_trace_id(uint64_t trace_id);

json_object *json_unit(bool in_ticks);

static inline void json_put(json_object *object, const char *key, json_object *value)
{
	json_object_object_add_ex(object, key, value,
				  JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_ADD_CONSTANT_KEY);
}

static inline void json_put_int(json_object *object, const char *key, int64_t value)
{
	json_put(object, key, json_object_new_int64(value));
}

static inline void json_put_known(json_object *object, const char *key, bool known, int64_t value)
{
	json_put(object, key, known ? json_object_new_int64(value) : NULL);
}

/* Both add a new, empty container, and return it. */
json_object *json_put_array(json_object *object, const char *key);
json_object *json_append_object(json_object *array);

/* Writes the object to stdout, with a newline, and frees it. */
void json_print(json_object *object, bool pretty);
