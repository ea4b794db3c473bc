// SPDX-License-Identifier: LGPL-2.1-or-later
/* The window "Clock drift": a plot for each guest. */
#pragma once

#include <QScrollArea>

#include "plot/drift_data.hpp"

class DriftWindow : public QScrollArea {
	Q_OBJECT

public:
	explicit DriftWindow(QWidget *parent);

	void setDrifts(const QVector<GuestDrift> &drifts);

protected:
	void showEvent(QShowEvent *event) override;

private:
	void rebuild();

	QVector<GuestDrift> _drifts;
	bool _stale = true;
};
