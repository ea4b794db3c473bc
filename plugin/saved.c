// SPDX-License-Identifier: LGPL-2.1-or-later
#include "saved.h"

/* "vmshk", and the format's version. */
#define FORMAT_TAG INT64_C(0x766d73686b0001)

enum slot {
	SLOT_STOCK_OFFSET,
	SLOT_TAG,
	SLOT_CLOCK,
	SLOT_TSC_KHZ,
	SLOT_FROM,
	SLOT_TO,
	SLOT_HAS_OFFSET,
	SLOT_OFFSET,
	N_SLOTS, /* then the host threads, if they were given by hand */
};

static bool carries_options(const int64_t *values, size_t n_values)
{
	return values && n_values >= N_SLOTS && values[SLOT_TAG] == FORMAT_TAG;
}

void saved_store(struct kshark_data_stream *ks, const struct session_options *options,
		 const struct manual_alignment *manual)
{
	const struct session_options *usual = &session_default_options;
	const size_t n_tids = manual->tids ? manual->tids->len : 0;

	if (ks->calib && ks->calib != kshark_offset_calib)
		return;
	if (!carries_options(ks->calib_array, ks->calib_array_size) &&
	    options->clock == usual->clock && !options->tsc_khz && options->from == usual->from &&
	    options->to == usual->to && !manual->has_offset && !n_tids)
		return;

	int64_t *values = g_new(int64_t, N_SLOTS + n_tids);

	values[SLOT_STOCK_OFFSET] = ks->calib_array ? ks->calib_array[SLOT_STOCK_OFFSET] : 0;
	values[SLOT_TAG] = FORMAT_TAG;
	values[SLOT_CLOCK] = options->clock;
	values[SLOT_TSC_KHZ] = options->tsc_khz;
	values[SLOT_FROM] = options->from;
	values[SLOT_TO] = options->to;
	values[SLOT_HAS_OFFSET] = manual->has_offset;
	values[SLOT_OFFSET] = manual->offset;
	for (size_t i = 0; i < n_tids; i++)
		values[N_SLOTS + i] = g_array_index(manual->tids, int32_t, i);
	free(ks->calib_array);
	ks->calib = kshark_offset_calib;
	ks->calib_array = values;
	ks->calib_array_size = N_SLOTS + n_tids;
}

void saved_restore(const int64_t *values, size_t n_values, struct session_options *options,
		   struct manual_alignment *manual)
{
	if (!carries_options(values, n_values) || values[SLOT_FROM] > values[SLOT_TO] ||
	    (uint64_t)values[SLOT_CLOCK] > CLOCK_MODE_RAW)
		return;
	*options = (struct session_options){
		.clock = (enum clock_mode)values[SLOT_CLOCK],
		.tsc_khz = (uint32_t)values[SLOT_TSC_KHZ],
		.from = values[SLOT_FROM],
		.to = values[SLOT_TO],
	};
	manual_alignment_clear(manual);
	manual->has_offset = values[SLOT_HAS_OFFSET];
	manual->offset = clock_saturate(values[SLOT_OFFSET]);
	for (size_t i = N_SLOTS; i < n_values; i++)
		manual_alignment_add_thread(manual, (int32_t)values[i]);
}
