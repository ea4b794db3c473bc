// SPDX-License-Identifier: LGPL-2.1-or-later
/* vmshark's dock and drift window. No other file knows their widgets or their columns. */
#pragma once

#include "graph.hpp"
#include "windows.hpp"

QDockWidget *dock();

/* Whether a view that is shown says that its figures are still to come. */
bool viewsAreWaiting();

/* "vcpus", or one of "stalls", "exits", "culprits" and "victims", whose tab is then chosen. */
QTreeView *dockTable(const QString &name);
QStringList dockColumn(const QString &table, const QString &header);
void clickHeading(const QString &table, const QString &header);
QString vcpuFigure(const QString &guest, int vcpu, const QString &header,
		   int role = Qt::DisplayRole);
void activateStall(int row);

/* What the figures are of, and what ran at the marker. */
QString rangeText();
QString momentText();

/* Each as "guest | vCPU | host thread | host CPUs". */
QStringList vcpuRows();
bool hasWarningIcon(const QString &guest);
void doubleClickVcpu(const QString &guest, int vcpu);
void pressEnterOnVcpu(const QString &guest, int vcpu);

/* Empty if the dock shows none. */
QString warnings();

enum class Clock {
	HOST, /* refined */
	RECORDED,
	RAW
};

Clock shownClock();
void switchClock(Clock clock);

/* An empty text leaves that part to vmshark. */
void alignByHand(const QString &guest, const QString &offset, const QString &threads);

QAbstractButton *loadPeersButton();
QAbstractButton *driftButton();

QWidget *driftWindow();
void openDriftWindow();
QString driftVerdict(int guest);

/* These are of the first guest's plot of offsets. */
Range driftRange();
void zoomDriftTo(Range range);
bool hasDriftMark(qint64 time);
void doubleClickDriftMark(qint64 time);

/* In the units of the axes. One for each vCPU shown, but a line that all share comes once. */
using Curve = QVector<QPointF>;
QVector<Curve> driftSamples(int guest);
QVector<Curve> driftLines(int guest);

/* In the legend of the first guest. */
void toggleDriftVcpu(int vcpu);
