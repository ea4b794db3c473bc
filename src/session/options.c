// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/options.h"

#include <inttypes.h>
#include <string.h>

#include "clock/map.h"

#define DECIMALS 9

const struct session_options session_default_options = {.from = INT64_MIN, .to = INT64_MAX};

void request_clear(struct request *request)
{
	g_strfreev(request->paths);
	g_strfreev(request->offsets);
	g_strfreev(request->maps);
	g_free(request->clock);
	g_free(request->tsc_khz);
	g_free(request->from);
	g_free(request->to);
	g_free(request->guest);
	g_free(request->overhead);
	*request = (struct request){0};
}

/* All are "file names" to GLib, which then leaves their bytes alone in any locale. */
GOptionEntry *request_option_entries(struct request *request)
{
	const GOptionEntry entries[] = {
		{"clock", 0, 0, G_OPTION_ARG_FILENAME, &request->clock,
		 "Guests' times: raw, recorded or refined (the default)", "CLOCK"},
		{"guest", 0, 0, G_OPTION_ARG_FILENAME, &request->guest, "Only this guest", "NAME"},
		{"from", 0, 0, G_OPTION_ARG_FILENAME, &request->from,
		 "Start here: seconds on the merged timeline", "T"},
		{"to", 0, 0, G_OPTION_ARG_FILENAME, &request->to, "End here", "T"},
		{"tsc-khz", 0, 0, G_OPTION_ARG_FILENAME, &request->tsc_khz,
		 "The rate, for files that count ticks and give none", "N"},
		{"offset", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->offsets,
		 "Align a guest by hand: host minus guest", "GUEST=NS"},
		{"map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->maps,
		 "Give the host thread of each of a guest's vCPUs", "GUEST=TID,..."},
		{"no-peers", 0, 0, G_OPTION_ARG_NONE, &request->no_peers,
		 "Do not bring the peers that lie beside a named file", NULL},
		{"overhead", 0, 0, G_OPTION_ARG_FILENAME, &request->overhead,
		 "Estimate the share of tracing, from a file that vmshark calibrate wrote", "FILE"},
		{G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request->paths, NULL,
		 "PATH..."},
		G_OPTION_ENTRY_NULL,
	};

	return g_memdup2(entries, sizeof(entries));
}

const char *clock_mode_name(enum clock_mode mode)
{
	static const char *const names[] = {"refined", "recorded", "raw"};

	return names[mode];
}

static int clock_mode_parse(const char *name, enum clock_mode *mode, struct error *err)
{
	for (*mode = 0; *mode <= CLOCK_MODE_RAW; (*mode)++)
		if (!strcmp(name, clock_mode_name(*mode)))
			return 0;
	return error_set(err, -EINVAL, "--clock takes raw, recorded or refined, not \"%s\"", name);
}

int time_parse(const char *text, bool in_ticks, int64_t *time)
{
	const bool negative = *text == '-';
	int decimals = -1, digits = 0;
	__int128 value = 0;

	for (text += negative; *text; text++) {
		if (*text == '.' && decimals < 0) {
			decimals = 0;
			continue;
		}
		if (!g_ascii_isdigit(*text) || value > CLOCK_TIME_LIMIT)
			return -EINVAL;
		digits++;
		if (decimals < DECIMALS) {
			value = value * 10 + (*text - '0');
			decimals += decimals >= 0;
		}
	}
	if (decimals >= 0 || !in_ticks)
		for (decimals = MAX(decimals, 0); decimals < DECIMALS; decimals++)
			value *= 10;
	*time = clock_saturate(negative ? -value : value);
	return digits ? 0 : -EINVAL;
}

const char *time_format(int64_t time, bool in_ticks, char text[TIME_TEXT_SIZE])
{
	if (in_ticks)
		g_snprintf(text, TIME_TEXT_SIZE, "%" PRId64, time);
	else
		g_snprintf(text, TIME_TEXT_SIZE, "%s%" PRId64 ".%09" PRId64, time < 0 ? "-" : "",
			   ABS(time / NSEC_PER_SEC), ABS(time % NSEC_PER_SEC));
	return text;
}

static int bound_parse(const char *option, const char *text, bool in_ticks, int64_t *time,
		       struct error *err)
{
	if (text && time_parse(text, in_ticks, time))
		return error_set(
			err, -EINVAL,
			"%s takes a time as the listing prints it, such as 45.25, not \"%s\"",
			option, text);
	return 0;
}

int request_options(const struct request *request, bool in_ticks, struct session_options *options,
		    struct error *err)
{
	guint64 khz = 0;

	*options = session_default_options;
	options->headers_only = request->headers_only;
	if (request->clock && clock_mode_parse(request->clock, &options->clock, err))
		return -EINVAL;
	if (request->tsc_khz &&
	    !g_ascii_string_to_unsigned(request->tsc_khz, 10, 1, UINT32_MAX, &khz, NULL))
		return error_set(err, -EINVAL, "--tsc-khz takes a whole number above 0, not \"%s\"",
				 request->tsc_khz);
	options->tsc_khz = khz;
	if (request->offsets && options->clock != CLOCK_MODE_REFINED)
		return error_set(err, -EINVAL, "--offset does not go with --clock %s",
				 request->clock);
	if (bound_parse("--from", request->from, in_ticks, &options->from, err) ||
	    bound_parse("--to", request->to, in_ticks, &options->to, err))
		return -EINVAL;
	if (options->from > options->to)
		return error_set(err, -EINVAL, "--from %s lies after --to %s", request->from,
				 request->to);
	return 0;
}
