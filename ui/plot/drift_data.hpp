// SPDX-License-Identifier: LGPL-2.1-or-later
/* A guest's clock offsets, as plain data. Offsets are host minus guest. */
#pragma once

#include <QString>
#include <QVector>

struct DriftPoint {
	qint64 time, offset;
};

struct VcpuDrift {
	QVector<DriftPoint> samples, applied;
};

struct GuestDrift {
	QString name, summary;
	bool inTicks = false;
	QVector<VcpuDrift> vcpus;
};
