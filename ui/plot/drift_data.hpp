// SPDX-License-Identifier: LGPL-2.1-or-later
/* The guests' clocks, as plain data. Offsets are host minus guest. */
#pragma once

#include <QVector>

#include "../core.hpp"

struct VcpuDrift {
	QVector<drift_point> samples, applied;
	QVector<int64_t> offenders;
};

struct GuestDrift {
	QString name, verdict, figures;
	bool inDoubt = false, inTicks = false;
	int machine = -1;
	/* The middle of its trace, and the constant part of its offset. */
	drift_point pivot = {0, 0};
	double driftPpm = 0;
	QVector<VcpuDrift> vcpus;
	QVector<QVector<drift_span>> bands;
	QVector<drift_span> probes;
};

using Drifts = QVector<GuestDrift>;

/* Measures the session's clocks. Empty if that was cancelled. */
Drifts measureDrifts(session *own, const progress *proceed);

/* Of all points, with a margin; `from` is after `to` if there are none. */
TimeRange driftExtent(const Drifts &drifts);

QByteArray driftCsv(const Drifts &drifts);
