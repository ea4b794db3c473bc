// SPDX-License-Identifier: LGPL-2.1-or-later
/* vmshark's dock and drift window. No other file knows their widgets or their columns. */
#pragma once

#include "windows.hpp"

QDockWidget *dock();

/* Each as "guest | vCPU | host thread | host CPUs". */
QStringList vcpuRows();
bool hasWarningIcon(const QString &guest);
void doubleClickVcpu(const QString &guest, int vcpu);
void pressEnterOnVcpu(const QString &guest, int vcpu);

/* Empty if the dock shows none. */
QString warnings();

enum class Clock {
	HOST,
	RAW
};

Clock shownClock();
void switchClock(Clock clock);

QAbstractButton *loadPeersButton();
QAbstractButton *driftButton();

QWidget *driftWindow();

/* In the units of the axes. Each guest has one curve of either kind for each vCPU shown. */
using Curve = QVector<QPointF>;
QVector<Curve> driftSamples(int guest);
QVector<Curve> driftLines(int guest);

/* In the legend of the first guest. */
void toggleDriftVcpu(int vcpu);
