// SPDX-License-Identifier: LGPL-2.1-or-later
/* Events, as the window lists them and as the references give them. */
#pragma once

#include <QtCore>

constexpr qint64 USEC = 1000, MSEC = 1000 * USEC, SEC = 1000 * MSEC;

struct Event {
	QString file; /* without its folder */
	int cpu = 0, pid = 0;
	qint64 time = 0;
	QString task, name, info;

	/* All that stays the same on another clock. */
	QString identity() const
	{
		return QString("%1 CPU %2 pid %3 %4: %5")
			.arg(file)
			.arg(cpu)
			.arg(pid)
			.arg(name, info);
	}
};

using Events = QVector<Event>;

/* The times of one file's events, by CPU. */
using Times = QMap<int, QVector<qint64>>;
