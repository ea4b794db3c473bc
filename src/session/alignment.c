// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/alignment.h"

#include "dat/file.h"

void manual_alignment_clear(struct manual_alignment *manual)
{
	g_clear_pointer(&manual->tids, g_array_unref);
	*manual = (struct manual_alignment){0};
}

void manual_alignment_add_thread(struct manual_alignment *manual, int32_t tid)
{
	if (!manual->tids)
		manual->tids = g_array_new(FALSE, FALSE, sizeof(tid));
	g_array_append_val(manual->tids, tid);
}

bool manual_alignment_parse_offset(struct manual_alignment *manual, const char *text)
{
	manual->has_offset = g_ascii_string_to_signed(text, 10, -CLOCK_TIME_LIMIT, CLOCK_TIME_LIMIT,
						      &manual->offset, NULL);
	return manual->has_offset;
}

bool manual_alignment_parse_map(struct manual_alignment *manual, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, ",", 0);
	guint64 tid;

	g_clear_pointer(&manual->tids, g_array_unref);
	if (g_strv_length(words) > DAT_MAX_CPUS)
		return false;
	for (char **word = words; *word; word++) {
		if (!g_ascii_string_to_unsigned(g_strstrip(*word), 10, 0, INT32_MAX, &tid, NULL))
			return false;
		for (guint i = 0; tid && manual->tids && i < manual->tids->len; i++)
			if (g_array_index(manual->tids, int32_t, i) == (int32_t)tid)
				return false;
		manual_alignment_add_thread(manual, (int32_t)tid);
	}
	return manual->tids;
}

void alignment_clear(struct alignment *alignment)
{
	g_free(alignment->vcpus);
	clock_shift_clear(&alignment->anchor);
	clock_shift_clear(&alignment->correction);
	clock_fit_clear(&alignment->fit);
	clock_vsock_fit_clear(&alignment->vsock);
	g_clear_pointer(&alignment->offenders, g_array_unref);
	*alignment = (struct alignment){
		.serial = alignment->serial + 1,
		.fit.status = CLOCK_FIT_NO_OVERLAP,
		.vsock.status = CLOCK_VSOCK_NO_PROBES,
	};
}

void alignment_set_map(struct alignment *alignment, const int32_t *tids)
{
	for (int i = 0; i < alignment->n_vcpus; i++)
		alignment->vcpus[i].tid = tids[i];
}

struct check alignment_check(const struct alignment *alignment, bool recorded)
{
	struct check sum = {0};

	for (int i = 0; i < alignment->n_vcpus; i++) {
		const struct vcpu_alignment *vcpu = &alignment->vcpus[i];

		sum.checked += (recorded ? vcpu->recorded : vcpu->applied).checked;
		sum.outside += (recorded ? vcpu->recorded : vcpu->applied).outside;
	}
	return sum;
}

const char *clock_source_name(enum clock_source source)
{
	static const char *const names[] = {"none",  "recorded", "refined",
					    "vsock", "events",	 "manual"};

	return names[source];
}

void clock_shift_set_constant(struct clock_shift *shift, struct clock_sample sample)
{
	const struct clock_table table = {g_memdup2(&sample, sizeof(sample)), 1};

	clock_shift_clear(shift);
	*shift = (struct clock_shift){false, g_memdup2(&table, sizeof(table)), 1};
}
