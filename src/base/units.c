// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/units.h"

#include <glib.h>
#include <math.h>

struct figure decimal_figure(double value, int decimals, bool sign)
{
	const double scale = pow(10, decimals);
	struct figure figure;
	char format[sizeof("%+.99f")];

	g_snprintf(format, sizeof(format), "%%%s.%df", sign ? "+" : "", decimals);
	/* Adding 0 turns -0 into 0. */
	g_ascii_formatd(figure.text, sizeof(figure.text), format, round(value * scale) / scale + 0);
	return figure;
}

struct figure duration_figure(int64_t ns, bool in_ticks)
{
	static const char *const units[2][4] = {{" ns", " us", " ms", " s"},
						{" t", " kt", " Mt", " Gt"}};
	double value = (double)ns;
	size_t unit = 0;

	for (; fabs(value) >= 999.5 && unit + 1 < G_N_ELEMENTS(*units); unit++)
		value /= 1000;

	const int decimals = !unit || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
	struct figure figure = decimal_figure(value, decimals, false);

	if (ns)
		g_strlcat(figure.text, units[in_ticks][unit], sizeof(figure.text));
	return figure;
}

struct figure share_figure(int64_t part, int64_t whole)
{
	const double percent = whole ? 100 * (double)part / (double)whole : 0;
	struct figure figure = part && percent < 0.05 ? (struct figure){"<0.1"}
						      : decimal_figure(percent, 1, false);

	g_strlcat(figure.text, "%", sizeof(figure.text));
	return figure;
}
