// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <glib.h>

/* Appends untrusted text as a field, and the comma after it. NULL is an empty field. */
void csv_add_text(GString *row, const char *text);
