// SPDX-License-Identifier: LGPL-2.1-or-later
#include "window.hpp"

#include <cstdio>

double clockMs(clockid_t id)
{
	timespec t;

	clock_gettime(id, &t);
	return double(t.tv_sec) * 1e3 + double(t.tv_nsec) / 1e6;
}

QObject *childOfClass(const QObject *parent, const char *className)
{
	for (QObject *each : parent->findChildren<QObject *>())
		if (each->inherits(className))
			return each;
	qFatal("window-ready: the window has no %s", className);
}

QTableView *eventList(const QWidget *window)
{
	return childOfClass(window, "KsTraceViewer")->findChild<QTableView *>();
}

QAbstractItemModel *entries(const QWidget *window)
{
	return qobject_cast<QAbstractProxyModel *>(eventList(window)->model())->sourceModel();
}

QString entryText(const QWidget *window, int row, const QString &header)
{
	const QAbstractItemModel *model = entries(window);

	for (int column = 0; column < model->columnCount(); column++)
		if (model->headerData(column, Qt::Horizontal).toString().trimmed() == header)
			return model->index(row, column).data().toString();
	qFatal("window-ready: the list has no column %s", qPrintable(header));
}

double settle()
{
	constexpr int STEP_MS = 2, QUIET_MS = 300;
	double lastBusy = clockMs(CLOCK_BOOTTIME);

	while (clockMs(CLOCK_BOOTTIME) - lastBusy < QUIET_MS) {
		const double cpu = clockMs(CLOCK_PROCESS_CPUTIME_ID);

		QThread::msleep(STEP_MS);
		QCoreApplication::processEvents();
		if (clockMs(CLOCK_PROCESS_CPUTIME_ID) - cpu > STEP_MS / 2.0)
			lastBusy = clockMs(CLOCK_BOOTTIME);
	}
	return lastBusy;
}

void report(const char *name, double ms, qint64 count)
{
	printf("RESULT %s %.2f %lld\n", name, ms, count);
	fflush(stdout);
}
