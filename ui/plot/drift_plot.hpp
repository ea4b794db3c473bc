// SPDX-License-Identifier: LGPL-2.1-or-later
/* One guest's samples and applied offset against time, with the constant part removed. */
#pragma once

#include <KPlotWidget>
#include <QSet>

#include "drift_data.hpp"

class DriftPlot : public KPlotWidget {
	Q_OBJECT

public:
	explicit DriftPlot(const GuestDrift &drift, QWidget *parent = nullptr);

	static QColor vcpuColor(int vcpu);

	/* What has been taken off every offset. */
	qint64 baseOffset() const { return _base.offset; }
	bool isEmpty() const { return _empty; }

	void setVcpuShown(int vcpu, bool shown);

protected:
	void drawAxes(QPainter *painter) override;

private:
	void chooseUnits();
	QPointF place(const DriftPoint &point) const;
	void addSeries(const QVector<DriftPoint> &points, int vcpu, bool asLine);
	void rebuild();

	GuestDrift _drift;
	QSet<int> _hidden;
	bool _empty = true;
	DriftPoint _base = {0, 0};
	double _timeUnit = 1, _offsetUnit = 1;
	QString _timeLabel, _offsetLabel;
};
