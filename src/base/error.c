// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/error.h"

#include <glib.h>

void error_describe(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
}

void error_prefix(struct error *err, const char *subject)
{
	const struct error cause = *err;

	error_describe(err, "%s: %s", subject, cause.text);
}
