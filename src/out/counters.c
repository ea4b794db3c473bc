// SPDX-License-Identifier: LGPL-2.1-or-later
#include "out/counters.h"

#include <inttypes.h>

#include "session/drift.h"

/* About a screen's columns. */
#define MAX_STEPS 1000
#define PERCENT_DECIMALS 2
#define WHOLE_SHARE 10000

static int n_steps_in(struct time_range range)
{
	return (int)CLAMP(range.to - range.from, 0, MAX_STEPS);
}

static int64_t step_start(struct time_range range, int step)
{
	return range.from + (int64_t)((__int128)(range.to - range.from) * step / n_steps_in(range));
}

static void share_write(struct trace_writer *writer, const struct vcpu *vcpu, const char *subject,
			unsigned states)
{
	g_autofree char *name = g_strdup_printf("vCPU %d %s", vcpu->number, subject);
	const struct trace_counter counter = {name, "%", PERCENT_DECIMALS};
	const struct time_range range = writer->range;
	int64_t last = -1;

	for (int step = 0; step < n_steps_in(range); step++) {
		const int64_t from = step_start(range, step), to = step_start(range, step + 1);
		const struct state_times times = vm_thread_times(vcpu->thread, from, to);
		const __int128 part = (__int128)state_times_sum(&times, states) * WHOLE_SHARE;
		const int64_t share = (int64_t)((part + (to - from) / 2) / (to - from));

		if (share != last)
			trace_count(writer, &counter, from, share);
		last = share;
	}
}

void counters_write_steal(struct trace_writer *writer, const struct vcpu *vcpu)
{
	const struct time_range range = writer->range;
	const struct state_times times = vm_thread_times(vcpu->thread, range.from, range.to);

	if (!vm_host_tells(vcpu->host, STATES_STOLEN))
		return;
	share_write(writer, vcpu, "steal", STATES_STOLEN);
	/* A counter cannot have a gap, so a second one tells where the first may be too low. */
	if (times.ns[STATE_UNKNOWN] > (range.to - range.from) / MAX_STEPS)
		share_write(writer, vcpu, "unknown", STATE_BIT(STATE_UNKNOWN));
}

static int64_t offset_between(const struct drift_point *before, const struct drift_point *after,
			      int64_t time)
{
	if (after->time <= time)
		return after->offset;
	return before->offset + (int64_t)(((__int128)after->offset - before->offset) *
					  (time - before->time) / (after->time - before->time));
}

/* A viewer draws a counter as steps, so the lines between the points are sampled. */
void counters_write_offset(struct trace_writer *writer, const struct session *session,
			   const struct machine *guest, int vcpu)
{
	g_autoptr(GArray) points = drift_applied(session, guest, vcpu);

	if (points->len < 2)
		return;

	const struct drift_point *point = &g_array_index(points, struct drift_point, 0),
				 *end = point + points->len - 1;
	const struct time_range range = {MAX(writer->range.from, point->time),
					 MIN(writer->range.to, end->time)};
	const int64_t origin = trace_origin_for(point->offset);
	g_autofree char *name =
		origin ? g_strdup_printf("vCPU %d clock offset less %" PRId64, vcpu, origin)
		       : g_strdup_printf("vCPU %d clock offset", vcpu);
	const struct trace_counter counter = {name, session->reference->in_ticks ? "ticks" : "ns",
					      0};
	int64_t last = 0;

	for (int step = 0; step < n_steps_in(range); step++) {
		const int64_t time = step_start(range, step);

		while (point + 1 < end && point[1].time <= time)
			point++;

		const int64_t offset = offset_between(point, point + 1, time);

		if (!step || offset != last)
			trace_count(writer, &counter, time, (int64_t)((__int128)offset - origin));
		last = offset;
	}
}
