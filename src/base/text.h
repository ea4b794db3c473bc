// SPDX-License-Identifier: LGPL-2.1-or-later
/* Text from a trace or a file name is untrusted: it must never act on a terminal. */
#pragma once

#include <glib.h>

/* Appends `text` with control characters and invalid UTF-8 written as \xNN. */
void text_append_escaped(GString *out, const char *text, size_t length);

/* Appends JSON that is valid UTF-8, with what json-c leaves unprintable written as \uNNNN. */
void text_append_json(GString *out, const char *json, size_t length);

char *text_escaped(const char *text);
__attribute__((format(printf, 1, 0))) char *text_escaped_vprintf(const char *format, va_list args);

/* Writes "vmshark: " and the escaped message, as one line of stderr. */
__attribute__((format(printf, 1, 2))) void text_complain(const char *format, ...);
