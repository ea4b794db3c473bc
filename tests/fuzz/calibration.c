// SPDX-License-Identifier: LGPL-2.1-or-later
/* The calibration file. */
#include "overhead/calibration.h"

#include <math.h>
#include <string.h>

#include "support/fuzz.h"

/* The file holds tenths. */
#define ROUNDING 0.0501

static void check_costs(const struct calibration *calibration)
{
	g_assert_nonnull(memchr(calibration->kernel, '\0', sizeof(calibration->kernel)));
	for (enum probe_kind kind = 0; kind < N_MEASURED_KINDS; kind++) {
		const struct cost *cost = &calibration->costs[kind];

		g_assert_true(cost->status <= COST_MEASURED);
		g_assert_true(0 <= cost->low_ns && cost->low_ns <= cost->ns);
		g_assert_true(cost->ns <= cost->high_ns && cost->high_ns <= CALIBRATION_MAX_NS);
	}
}

static void check_round_trip(const struct calibration *calibration)
{
	g_autofree char *text = calibration_format(calibration);
	struct calibration again;
	struct error err;

	g_assert_true(g_utf8_validate(text, -1, NULL));
	g_assert_cmpint(calibration_parse(text, strlen(text), &again, &err), ==, 0);
	for (enum probe_kind kind = 0; kind < N_MEASURED_KINDS; kind++) {
		g_assert_true(again.costs[kind].status == calibration->costs[kind].status);
		g_assert_true(fabs(again.costs[kind].ns - calibration->costs[kind].ns) <= ROUNDING);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file(data, size);
	struct calibration calibration;
	struct error err;

	if (calibration_read(path, &calibration, &err)) {
		g_assert_true(g_str_has_prefix(err.text, path));
		return 0;
	}
	g_assert_cmpint(calibration_parse(data, size, &calibration, &err), ==, 0);
	check_costs(&calibration);
	check_round_trip(&calibration);
	return 0;
}
