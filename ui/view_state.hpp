// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the main graph shows, in the session's times. */
#pragma once

#include <QVector>

#include "core.hpp"

struct ViewState {
	TimeRange visible = {0, 0};
	bool showsAll = true;
	QVector<int64_t> markers; /* A, then B; those that are set */

	/* The event that the first marker is on. */
	int markedMachine = -1, markedCpu = -1, markedPid = -1;

	/* The span between the markers if both are set, else what is visible. */
	TimeRange selection() const
	{
		return markers.size() == 2 ? TimeRange{std::min(markers[0], markers[1]),
						       std::max(markers[0], markers[1])}
					   : visible;
	}

	bool operator==(const ViewState &other) const
	{
		return visible == other.visible && markers == other.markers &&
		       markedMachine == other.markedMachine && markedCpu == other.markedCpu &&
		       markedPid == other.markedPid;
	}
};
