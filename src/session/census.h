// SPDX-License-Identifier: LGPL-2.1-or-later
/* Counts a machine's events and learns its tasks, riding along on a merge of all of them. */
#pragma once

#include "session/session.h"

struct census_taker;

struct census_taker *census_begin(const struct session *session, struct machine *machine,
				  struct dat_merge *merge);

/* `whole` tells whether the merge was read to its end. */
void census_end(struct census_taker *taker, bool whole);

/* After guest_align(), gives an incomplete census the span and the number of all events. */
void census_outline(struct machine *guest);
