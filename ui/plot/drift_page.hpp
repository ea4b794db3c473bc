// SPDX-License-Identifier: LGPL-2.1-or-later
/* Every guest's verdict and plots, one below the other: in the window, and in a saved picture. */
#pragma once

#include <QWidget>

#include "drift_plot.hpp"

class DriftPage : public QWidget {
	Q_OBJECT

public:
	explicit DriftPage(const Drifts &drifts);

	void setView(TimeRange range, const QVector<int64_t> &markers);
	void setDriftRemoved(bool removed);

	/* As .png, .svg or .csv, by the name. Returns why it failed, or nothing. */
	QString save(const QByteArray &path);

Q_SIGNALS:
	void rangeWanted(TimeRange range);
	void eventWanted(int machine, int vcpu, qint64 time);

private:
	void addGuest(const GuestDrift &drift);

	Drifts _drifts;
};
