// SPDX-License-Identifier: LGPL-2.1-or-later
/* KernelShark's "advanced" filter, which only its own loader applies, and which it keeps private.
 */
#pragma once

#include <event-parse.h>

#include "kshark.h"

/* A copy of the stream's filter, for tep_filter_match(); NULL if none is set. */
struct tep_event_filter *advanced_filter_copy(struct kshark_data_stream *ks);
