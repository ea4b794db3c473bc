// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * When a guest's clock leaps forward, a clock that fits the events on one side of the leap can put
 * the others beyond the host's trace, where nothing contradicts it.
 */
#pragma once

#include "clock/align.h"
#include "session/evidence.h"

/* Whether the events that the guest's correction puts beyond the host's trace fit another clock. */
bool leap_is_hidden(struct evidence *evidence, const struct clock_sides *sides);
