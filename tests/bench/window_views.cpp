// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The most CPU time that vmshark's dock and drift window take to follow a zoom or a pan. The graph
 * is not painted: that is KernelShark's time.
 */
#include "window.hpp"

namespace {

struct TimeRange {
	int64_t from, to;
};

int64_t entryTime(const QWidget *window, int row)
{
	return int64_t(entryText(window, row, "Time Stamp").toDouble() * 1e9);
}

/* The graph is moved by the drift window's signal. */
double updateMs(QWidget *window, QWidget *view, TimeRange range)
{
	QObject *controller = childOfClass(window, "Controller");
	const bool moved =
		QMetaObject::invokeMethod(childOfClass(window, "DriftWindow"), "rangeWanted",
					  QGenericArgument("TimeRange", &range));
	const double start = clockMs(CLOCK_THREAD_CPUTIME_ID);

	if (!moved || !QMetaObject::invokeMethod(controller, "followGraph"))
		qFatal("window-ready: cannot move the graph");
	for (const QAbstractScrollArea *area : view->findChildren<QAbstractScrollArea *>())
		if (area->isVisible())
			area->viewport()->grab();
	return clockMs(CLOCK_THREAD_CPUTIME_ID) - start;
}

QVector<double> zoomAndPan(QWidget *window, QWidget *view)
{
	constexpr int64_t NARROWEST_NS = 10000;
	const int64_t first = entryTime(window, 0);
	const int64_t length = entryTime(window, entries(window)->rowCount() - 1) - first;
	QVector<double> times;

	view->grab();
	for (int64_t span = length - length / 16; span > NARROWEST_NS; span /= 3)
		for (const int quarters : {1, 2, 3}) {
			const int64_t from = first + (length - span) / 4 * quarters;

			times << updateMs(window, view, {from, from + span});
		}
	return times;
}

void reportWorst(const char *name, const QVector<double> &times)
{
	report(name, *std::max_element(times.begin(), times.end()), times.size());
}

QWidget *openDriftWindow(QWidget *window)
{
	auto *drift = static_cast<QWidget *>(childOfClass(window, "DriftWindow"));

	for (QAction *action : window->findChildren<QAction *>())
		if (action->text().remove('&').contains("drift", Qt::CaseInsensitive))
			action->trigger();
	if (!drift->isVisible())
		qFatal("window-ready: cannot open the drift window");
	while (!drift->findChild<QScrollArea *>()->widget()->inherits("DriftPage"))
		settle();
	return drift;
}

} // namespace

void measureViews(QWidget *window)
{
	auto *dock = static_cast<QWidget *>(childOfClass(window, "VcpuDock"));
	auto *tabs = dock->findChild<QTabWidget *>();
	QVector<double> times;

	for (int tab = 0; tab < tabs->count(); tab++) {
		tabs->setCurrentIndex(tab);
		times << zoomAndPan(window, dock);
	}
	reportWorst("dock", times);
	dock->hide();
	reportWorst("drift", zoomAndPan(window, openDriftWindow(window)));
}
