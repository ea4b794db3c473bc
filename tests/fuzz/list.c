// SPDX-License-Identifier: LGPL-2.1-or-later
/* The list file, and the values in it. The paths that it names are never opened. */
#include "session/list.h"

#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "session/alignment.h"
#include "support/fuzz.h"

static void assert_same_words(char **a, char **b)
{
	g_assert_true(a && b ? g_strv_equal((const char *const *)a, (const char *const *)b)
			     : a == b);
}

static void assert_same_path(const char *received, const char *sent)
{
	g_assert_true(g_path_is_absolute(received) && g_str_has_suffix(received, sent));
}

/* A request that was read can be passed on. */
static void check_round_trip(const struct request *sent)
{
	struct request received = {0};
	struct error err;
	const int fd = list_create(sent, &err);
	g_autofree char *path = descriptor_path(fd);

	g_assert_true(list_sniff(path));
	g_assert_cmpint(list_read(path, &received, &err), ==, 0);
	close(fd);
	g_assert_cmpuint(g_strv_length(received.paths), ==, g_strv_length(sent->paths));
	for (size_t i = 0; sent->paths[i]; i++)
		assert_same_path(received.paths[i], sent->paths[i]);
	if (sent->overhead)
		assert_same_path(received.overhead, sent->overhead);
	assert_same_words(received.offsets, sent->offsets);
	assert_same_words(received.maps, sent->maps);
	g_assert_cmpstr(received.clock, ==, sent->clock);
	g_assert_cmpstr(received.tsc_khz, ==, sent->tsc_khz);
	g_assert_cmpstr(received.from, ==, sent->from);
	g_assert_cmpstr(received.to, ==, sent->to);
	g_assert_cmpstr(received.guest, ==, sent->guest);
	g_assert_cmpint(received.no_peers, ==, sent->no_peers);
	request_clear(&received);
}

static void check_options(const struct request *request, bool in_ticks)
{
	struct session_options options;
	struct error err;
	char text[TIME_TEXT_SIZE];
	int64_t again;

	if (request_options(request, in_ticks, &options, &err))
		return;
	g_assert_true(options.clock <= CLOCK_MODE_RAW && options.from <= options.to);
	if (!request->from)
		return;
	g_assert_cmpint(time_parse(time_format(options.from, in_ticks, text), in_ticks, &again), ==,
			0);
	g_assert_cmpint(again, ==, options.from);
}

static void check_by_hand(char **settings, bool (*parse)(struct manual_alignment *, const char *))
{
	struct manual_alignment manual = {0};

	for (; settings && *settings; settings++) {
		const char *equals = strrchr(*settings, '=');

		if (equals && parse(&manual, equals + 1))
			g_assert_true(manual.offset == clock_saturate(manual.offset));
	}
	manual_alignment_clear(&manual);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file(data, size);
	struct request request = {0};
	struct error err;

	list_sniff(path);
	if (list_read(path, &request, &err)) {
		g_assert_true(g_str_has_prefix(err.text, path));
	} else {
		check_round_trip(&request);
		check_options(&request, false);
		check_options(&request, true);
		check_by_hand(request.offsets, manual_alignment_parse_offset);
		check_by_hand(request.maps, manual_alignment_parse_map);
	}
	request_clear(&request);
	return 0;
}
