// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/leap.h"

/* Fewer entries than this, with no guest event among them, raise no suspicion. */
#define MIN_SILENT_ENTRIES 50

struct view {
	const struct clock_sides *sides;
	struct clock_gaps *gaps; /* by vCPU */
	struct clock_map correction;
};

/* The guest's nearest event on the inner side of an edge of the host's trace, on the timeline. */
static int64_t nearest_event(const struct view *view, int64_t edge, bool is_start)
{
	int64_t nearest = is_start ? CLOCK_TIME_LIMIT : -CLOCK_TIME_LIMIT;

	for (size_t cpu = 0; cpu < view->sides->n_cpus; cpu++) {
		const struct clock_events inner =
			clock_events_within(view->sides->cpus[cpu], is_start ? edge : INT64_MIN,
					    is_start ? INT64_MAX : edge);

		if (inner.n)
			nearest = is_start ? MIN(nearest, *inner.at)
					   : MAX(nearest, inner.at[inner.n - 1]);
	}
	return clock_map_apply(&view->correction, 0, nearest);
}

static bool fits_beyond(const struct view *view, int64_t host_edge, bool is_start)
{
	const int64_t edge = clock_map_invert(&view->correction, 0, host_edge);
	const int64_t nearest = nearest_event(view, edge, is_start);
	g_autofree struct clock_events *beyond = g_new(struct clock_events, view->sides->n_cpus);
	struct clock_sides rest = *view->sides;
	struct clock_alignment found;
	size_t n_silent = 0;

	for (size_t cpu = 0; cpu < rest.n_cpus; cpu++) {
		n_silent += clock_gaps_within(view->gaps[cpu], MIN(host_edge, nearest),
					      MAX(host_edge, nearest))
				    .n;
		beyond[cpu] = clock_events_within(rest.cpus[cpu], is_start ? INT64_MIN : edge,
						  is_start ? edge : INT64_MAX);
	}
	if (n_silent < MIN_SILENT_ENTRIES)
		return false;
	rest.cpus = beyond;
	clock_align_blind(&rest, &found);

	const bool fits = found.status == CLOCK_ALIGN_OK;

	clock_alignment_clear(&found);
	return fits;
}

bool leap_is_hidden(struct evidence *evidence, const struct clock_sides *sides)
{
	const struct alignment *alignment = &evidence->guest->alignment;
	const struct clock_sides nominal = {sides->threads, sides->n_threads,
					    evidence_nominal(evidence), sides->n_cpus, false};
	g_autofree struct clock_gaps *gaps = g_new(struct clock_gaps, sides->n_cpus);
	struct view view = {&nominal, gaps, clock_map_identity};
	int64_t start = CLOCK_TIME_LIMIT, end = -CLOCK_TIME_LIMIT;

	view.correction.shifts[view.correction.n_shifts++] = &alignment->correction;
	for (size_t vcpu = 0; vcpu < sides->n_cpus; vcpu++) {
		gaps[vcpu] = evidence_verdicts(evidence, alignment->vcpus[vcpu].tid)->gaps;
		if (!gaps[vcpu].n)
			continue;
		start = MIN(start, gaps[vcpu].at->exit);
		end = MAX(end, gaps[vcpu].at[gaps[vcpu].n - 1].entry);
	}
	return start < end && (fits_beyond(&view, start, true) || fits_beyond(&view, end, false));
}
