// SPDX-License-Identifier: LGPL-2.1-or-later
/* Times and the other options of a request. */
#include <inttypes.h>

#include "clock/map.h"
#include "session/options.h"
#include "support/unit.h"

static void assert_parses(const char *text, bool in_ticks, int64_t expected)
{
	int64_t time = 0;

	assert_int_equal(time_parse(text, in_ticks, &time), 0);
	assert_int_equal(time, expected);
}

TEST(short_forms)
{
	assert_parses("45", false, 45000000000);
	assert_parses("45.", false, 45000000000);
	assert_parses("45.25", false, 45250000000);
	assert_parses(".5", false, 500000000);
	assert_parses("-0.000000001", false, -1);
	assert_parses("1.0000000019", false, 1000000001);
	assert_parses("45", true, 45);
}

TEST(random_times_are_exact_both_ways)
{
	for (int round = 0; round < 10000; round++) {
		const int64_t seconds = g_random_int() >> random_between(0, 31);
		const int64_t nanoseconds = random_between(1, NSEC_PER_SEC - 1);
		const bool negative = g_random_boolean();
		const int64_t time = (negative ? -1 : 1) * (seconds * NSEC_PER_SEC + nanoseconds);
		g_autofree char *decimal = g_strdup_printf(
			"%s%" PRId64 ".%09" PRId64, negative ? "-" : "", seconds, nanoseconds);
		g_autofree char *ticks = g_strdup_printf("%" PRId64, time);
		char text[TIME_TEXT_SIZE];

		assert_parses(decimal, false, time);
		assert_parses(ticks, true, time);
		assert_string_equal(time_format(time, false, text), decimal);
		assert_string_equal(time_format(time, true, text), ticks);
	}
}

TEST(malformed_times_are_refused)
{
	static const char *const texts[] = {"",	  "-",	 ".",	"1.2.3", "1e3", "0x10",
					    " 1", "1 s", "1,5", "--1",	 "nan"};
	g_autofree char *huge = g_strnfill(60, '9');
	int64_t time;

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		assert_int_equal(time_parse(texts[i], false, &time), -EINVAL);
	assert_int_equal(time_parse(huge, false, &time), -EINVAL);
}

TEST(request_becomes_options)
{
	const struct request request = {
		.clock = "raw", .tsc_khz = "2445406", .from = "1.5", .to = "2"};
	struct session_options options;
	struct error err;

	assert_int_equal(request_options(&request, false, &options, &err), 0);
	assert_int_equal(options.clock, CLOCK_MODE_RAW);
	assert_int_equal(options.tsc_khz, 2445406);
	assert_int_equal(options.from, 1500000000);
	assert_int_equal(options.to, 2000000000);
}

TEST(wrong_option_is_named)
{
	static const struct {
		struct request request;
		const char *option;
	} cases[] = {
		{{.clock = "fast"}, "--clock"},		  {{.tsc_khz = "0"}, "--tsc-khz"},
		{{.tsc_khz = "4294967296"}, "--tsc-khz"}, {{.to = "soon"}, "--to"},
		{{.from = "2", .to = "1"}, "--from"},
	};
	struct session_options options;
	struct error err;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		assert_int_equal(request_options(&cases[i].request, false, &options, &err),
				 -EINVAL);
		assert_non_null(strstr(err.text, cases[i].option));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(short_forms),
		cmocka_unit_test(random_times_are_exact_both_ways),
		cmocka_unit_test(malformed_times_are_refused),
		cmocka_unit_test(request_becomes_options),
		cmocka_unit_test(wrong_option_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
