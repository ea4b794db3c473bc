// SPDX-License-Identifier: LGPL-2.1-or-later
/* KernelShark's graph. It is read through a draw handler of our own, not through the plugin. */
#pragma once

#include "event.hpp"

struct kshark_entry;

struct Range {
	qint64 from, to;
};

/* The id of the stream that holds a file's top buffer. */
int streamOf(const QString &file);
QString fileOf(int stream);

/* What is behind the list, filtered out or not. */
const kshark_entry *loadedEntry(int index);
Times loadedTimes(const QString &file);

/* As "trace.dat cpu 1" and "trace.dat:instance task 168"; a combo's two are joined by " + ". */
QStringList plots();
QStringList comboPlots();
QString comboName(const QString &guestFile, int vcpu, const QString &hostFile, int hostTid);

/* The boxes that the stock plugin sched_events draws, in all plots. */
int nLatencyBoxes();

Range visibleRange();

/* How the visible range differs, or nothing. */
QString rangeFaults(Range expected, qint64 tolerance);

int nEventsInView();
bool showsAllEvents();

/* False if the end of the visible range is drawn beyond the right edge. */
bool plotsFitCanvas();

/* By dragging, so only as exact as a pixel. */
void zoomTo(Range range);

/* In as many drags as it takes to show `reach` on either side. */
void zoomAround(qint64 time, qint64 reach);

/* Of what is painted at that time near the plot's top, where only a shading reaches. */
QColor colorAtTop(const QString &plot, qint64 time);

/* Returns the texts of the bar above the graph. */
QStringList hover(const QString &plot, qint64 time);
