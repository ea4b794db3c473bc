// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/footprint.h"

#include "base/parallel.h"
#include "base/units.h"
#include "session/estimate.h"

#define MB 1e6
/* Clocks and states are worked out from the whole recording, whatever the range. */
#define STATE_EVENT_BYTES 16
/* The blocks in flight, and the formats. */
#define WORKING_BYTES (32 * MB)
#define THREAD_BYTES (16 * MB)
/* A suggestion leaves room for the estimate's error, and for what changes until it is tried. */
#define SUGGESTED_SHARE 0.6

/* The longest range from `*from` on, in round numbers. False if there is none. */
static bool range_that_fits(struct estimate *estimate, double max_rows, int64_t *from, int64_t *to)
{
	const int64_t room = clock_saturate(*to) - *from;
	int64_t length = 0, round = 1;

	for (int64_t step = INT64_C(1) << 62; step > length / 64; step /= 2)
		if (step <= room - length &&
		    estimate_events(estimate, *from, *from + length + step) <= max_rows)
			length += step;
	while (round <= length / 100)
		round *= 10;
	*to = (*from + length) / round * round;
	*from = *from / round * round;
	return length;
}

static int refuse(const struct session *session, struct estimate *estimate, double needed,
		  double available, double max_rows, struct error *err)
{
	const struct machine *reference = session->reference;
	const int64_t start = estimate_start(estimate);
	int64_t from = MAX(clock_saturate(session->options.from), start), to = session->options.to;
	char from_text[TIME_TEXT_SIZE], to_text[TIME_TEXT_SIZE];
	g_autofree char *advice =
		max_rows > 0 && range_that_fits(estimate, max_rows, &from, &to)
			? g_strdup_printf("open a part of it, such as --from %s --to %s",
					  time_format(from, reference->in_ticks, from_text),
					  time_format(to, reference->in_ticks, to_text))
			: g_strdup("no --from and --to would fit, as the vCPU states of the whole "
				   "recording are needed");

	return error_set(err, -ENOMEM,
			 "%s: too large for memory: it needs about %s MB, and %s MB are free; %s",
			 reference->file->path, decimal_figure(needed / MB, 0, false).text,
			 decimal_figure(available / MB, 0, false).text, advice);
}

int footprint_check(const struct session *session, uint64_t available, unsigned row_bytes,
		    struct error *err)
{
	const double working = WORKING_BYTES + THREAD_BYTES * parallel_threads();
	const double room = (double)available;

	if (working + estimate_ceiling(session) * (row_bytes + STATE_EVENT_BYTES) <= room)
		return 0;

	struct estimate *estimate = estimate_new(session);
	const double fixed = working + estimate_state_events(estimate) * STATE_EVENT_BYTES;
	const double n_rows = estimate_events(estimate, session->options.from, session->options.to);
	const double needed = fixed + n_rows * row_bytes;
	const double max_rows = (room - fixed) * SUGGESTED_SHARE / row_bytes;
	const int status =
		needed > room ? refuse(session, estimate, needed, room, max_rows, err) : 0;

	estimate_free(estimate);
	return status;
}
