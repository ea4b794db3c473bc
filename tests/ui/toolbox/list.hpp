// SPDX-License-Identifier: LGPL-2.1-or-later
/* KernelShark's list of events, with its search and the markers. Rows are those not filtered out.
 */
#pragma once

#include "event.hpp"

int nListed();
Event listedEvent(int row);
Events listedEvents();

/* The number of matches. The first one is then selected. */
int search(const QString &column, const QString &text);
Event selectedEvent();

/* The row of a file's first event at or after `time`. */
int rowAt(const QString &file, qint64 time);

/* `marker` is 'A' or 'B'. */
void setMarker(char marker, int row);
Event markedEvent(char marker);
