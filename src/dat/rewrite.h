// SPDX-License-Identifier: LGPL-2.1-or-later
/* Copies a file with other options. Its events and all else keep their bytes. */
#pragma once

#include "dat/sink.h"

#define DAT_OPTION_BIT(id) (UINT32_C(1) << (id))

struct dat_edit {
	uint32_t dropped; /* DAT_OPTION_BIT()s */
	bool drops_stock_only;
	GByteArray *added; /* whole options, which come after those that are kept */
};

/* The sink must be empty. It does not start as a trace does until all else has been written. */
int dat_rewrite(const struct dat_file *file, const struct dat_edit *edit,
		const struct dat_sink *sink, struct error *err);
