// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/drift.h"

#include <math.h>

#include "base/array.h"

struct clocks {
	struct clock_map shown, corrected, raw;
	int vcpu;
};

static void add_point(GArray *points, const struct clocks *clocks, int64_t stored)
{
	const struct drift_point point = {
		clock_map_apply(&clocks->shown, clocks->vcpu, stored),
		clock_map_apply(&clocks->corrected, clocks->vcpu, stored) -
			clock_map_apply(&clocks->raw, clocks->vcpu, stored),
	};

	g_array_append_val(points, point);
}

GArray *drift_samples(const struct session *session, const struct machine *guest, int vcpu)
{
	const struct clock_shift *shift = &guest->file->time_shift.shift;
	const struct clocks clocks = {guest->clock,
				      session_clock(session, guest, CLOCK_MODE_RECORDED),
				      session_clock(session, guest, CLOCK_MODE_RAW), vcpu};
	GArray *points = g_array_new(FALSE, FALSE, sizeof(struct drift_point));

	for (size_t i = 0; (size_t)vcpu < shift->n_tables && i < shift->tables[vcpu].n_samples; i++)
		add_point(points, &clocks, shift->tables[vcpu].samples[i].time);
	return points;
}

GArray *drift_applied(const struct session *session, const struct machine *guest, int vcpu)
{
	const struct clocks clocks = {guest->clock, guest->clock,
				      session_clock(session, guest, CLOCK_MODE_RAW), vcpu};
	GArray *points = g_array_new(FALSE, FALSE, sizeof(struct drift_point));

	if (!guest->clock.n_shifts || !guest->census.n_events)
		return points;

	const struct clock_shift *shift = guest->clock.shifts[0];
	const struct clock_table *table = clock_shift_table(shift, vcpu);
	const int64_t first = clock_map_invert(&guest->clock, vcpu, guest->census.first_ts);
	const int64_t last = clock_map_invert(&guest->clock, vcpu, guest->census.last_ts);

	add_point(points, &clocks, first);
	for (size_t i = 0; i < table->n_samples; i++) {
		const int64_t time = table->samples[i].time;

		if (time <= first || time >= last)
			continue;
		if (!shift->interpolate)
			add_point(points, &clocks, time - 1);
		add_point(points, &clocks, time);
	}
	add_point(points, &clocks, last);
	return points;
}

bool drift_ppm(const GArray *points, double *ppm)
{
	double sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0;

	array_for_each(const struct drift_point, point, points) {
		const struct drift_point *origin = &g_array_index(points, struct drift_point, 0);
		const double x = (double)(point->time - origin->time);
		const double y = (double)((__int128)point->offset - origin->offset);

		sum_x += x;
		sum_y += y;
		sum_xx += x * x;
		sum_xy += x * y;
	}

	const double spread = points->len * sum_xx - sum_x * sum_x;

	if (spread <= 0)
		return false;
	*ppm = 1e6 * (points->len * sum_xy - sum_x * sum_y) / spread;
	return true;
}

char *drift_summary(const struct session *session, const struct machine *guest)
{
	const struct clock_shift *shift = &guest->file->time_shift.shift;
	const struct clock_table *table = clock_shift_table(shift, 0);

	if (!table || guest->sync == SYNC_WRONG_PEER)
		return g_strdup_printf("not aligned: %s", machine_sync_name(guest->sync));

	g_autoptr(GArray) samples = drift_samples(session, guest, (int)(table - shift->tables));
	const int64_t offset = g_array_index(samples, struct drift_point, 0).offset;
	GString *line =
		g_string_new(session->options.clock == CLOCK_MODE_RAW ? "not applied: " : "");
	char text[TIME_TEXT_SIZE];
	double ppm;

	g_string_append_printf(line, "offset %s%s %s", offset < 0 ? "" : "+",
			       time_format(offset, guest->in_ticks, text),
			       guest->in_ticks ? "ticks" : "s");
	if (drift_ppm(samples, &ppm))
		g_string_append_printf(
			line, ", drift %s ppm",
			g_ascii_formatd(text, sizeof(text), "%+.2f", round(ppm * 100) / 100 + 0));
	g_string_append_printf(line, ", %u sample%s a vCPU%s", samples->len,
			       samples->len == 1 ? "" : "s",
			       table->samples[0].ratio == 1 ? "" : ", scaled TSC");
	return g_string_free(line, FALSE);
}
