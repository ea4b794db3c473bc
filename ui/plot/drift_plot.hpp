// SPDX-License-Identifier: LGPL-2.1-or-later
/* One guest's offset against time with the constant part removed, and its drift. */
#pragma once

#include <QSet>

#include "drift_data.hpp"
#include "time_plot.hpp"

class GuestPlot : public TimePlot {
public:
	GuestPlot(const GuestDrift &drift, int lines, bool hasTimeAxis);

	void setVcpuShown(int vcpu, bool shown);

protected:
	/* The vCPUs whose applied curve is drawn: one for all, if they share it. */
	QVector<int> curveVcpus() const;
	QPen curvePen(int vcpu) const;

	GuestDrift _drift;
	QSet<int> _hidden;
	bool _sharesCurve;
};

class OffsetPlot : public GuestPlot {
	Q_OBJECT

public:
	explicit OffsetPlot(const GuestDrift &drift);

	/* Drift can be a thousand times wider than the band. */
	void setDriftRemoved(bool removed);

	/* Where the mark of an event that lies outside is drawn. */
	QPoint markPosition(int64_t time) const;

Q_SIGNALS:
	void eventWanted(int machine, int vcpu, qint64 time);

protected:
	void rebuild() override;
	void drawAxes(QPainter *painter) override;
	void mouseDoubleClickEvent(QMouseEvent *event) override;

private:
	double residual(int64_t time, int64_t offset) const;
	QVector<QPointF> curve(const QVector<drift_point> &points) const;
	void findBands(Extent &extent);
	void drawProbes(QPainter *painter) const;
	void drawMarks(QPainter *painter) const;
	void drawKey(QPainter *painter) const;

	bool _driftRemoved = false;
	double _unit = 1;
	QVector<QPolygonF> _bands; /* seconds and residuals */
};

class RatePlot : public GuestPlot {
public:
	explicit RatePlot(const GuestDrift &drift);

protected:
	void rebuild() override;

private:
	QVector<QVector<QPointF>> _rates; /* by vCPU */
};
