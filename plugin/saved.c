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
	N_SLOTS,
};

static bool carries_options(const struct kshark_data_stream *ks)
{
	return ks->calib_array && ks->calib_array_size >= N_SLOTS &&
	       ks->calib_array[SLOT_TAG] == FORMAT_TAG;
}

void saved_options_store(struct kshark_data_stream *ks, const struct session_options *options)
{
	const struct session_options *usual = &session_default_options;

	if (ks->calib && ks->calib != kshark_offset_calib)
		return;
	if (!carries_options(ks) && options->clock == usual->clock && !options->tsc_khz &&
	    options->from == usual->from && options->to == usual->to)
		return;

	const int64_t values[N_SLOTS] = {
		[SLOT_STOCK_OFFSET] = ks->calib_array ? ks->calib_array[SLOT_STOCK_OFFSET] : 0,
		[SLOT_TAG] = FORMAT_TAG,
		[SLOT_CLOCK] = options->clock,
		[SLOT_TSC_KHZ] = options->tsc_khz,
		[SLOT_FROM] = options->from,
		[SLOT_TO] = options->to,
	};

	free(ks->calib_array);
	ks->calib = kshark_offset_calib;
	ks->calib_array = g_memdup2(values, sizeof(values));
	ks->calib_array_size = N_SLOTS;
}

void saved_options_restore(const struct kshark_data_stream *ks, struct session_options *options)
{
	if (!carries_options(ks) || (uint64_t)ks->calib_array[SLOT_CLOCK] > CLOCK_MODE_RAW)
		return;
	*options = (struct session_options){
		.clock = (enum clock_mode)ks->calib_array[SLOT_CLOCK],
		.tsc_khz = (uint32_t)ks->calib_array[SLOT_TSC_KHZ],
		.from = ks->calib_array[SLOT_FROM],
		.to = ks->calib_array[SLOT_TO],
	};
}
