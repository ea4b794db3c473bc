// SPDX-License-Identifier: LGPL-2.1-or-later
/* Part of the shim: libkshark's merge of streams, which costs it rows times streams. */
#pragma once

#include "kshark.h"

/* The same order as libkshark's: of rows with one time, the earlier set's come first. */
struct kshark_entry **streams_merge(const struct kshark_entry_data_set *sets, size_t n_sets);
