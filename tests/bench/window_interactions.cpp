// SPDX-License-Identifier: LGPL-2.1-or-later
/* What a user does in any KernelShark. Each is timed until the window is quiet again. */
#include "plugin/kshark.h"
#include "window.hpp"

/* Weak, since the launcher gets this module too. */
class [[gnu::visibility("default")]] KsDataStore
{
public:
	[[gnu::weak]] void applyPosEventFilter(int sd, QVector<int> ids);
};

namespace {

constexpr int HOST_STREAM = 0;

/* The action returns its count. */
template <typename Action> void measure(const char *name, Action action)
{
	settle();

	const double start = clockMs(CLOCK_BOOTTIME);
	const qint64 count = action();

	report(name, settle() - start, count);
}

/* The median time for a jump and the pages after it. Only the list is painted. */
void measureScrolling(QTableView *list)
{
	constexpr int JUMPS = 51, PAGES = 4;
	QScrollBar *bar = list->verticalScrollBar();
	QVector<double> times;

	settle();

	QPixmap picture(list->viewport()->size());

	for (int jump = 0; jump < JUMPS; jump++) {
		const double start = clockMs(CLOCK_BOOTTIME);

		bar->setValue(bar->maximum() / JUMPS * jump);
		for (int page = 0; page < PAGES; page++) {
			bar->triggerAction(QAbstractSlider::SliderPageStepAdd);
			list->viewport()->render(&picture);
		}
		times << clockMs(CLOCK_BOOTTIME) - start;
	}
	std::sort(times.begin(), times.end());
	report("scroll", times[JUMPS / 2], bar->pageStep());
}

/* Not a vCPU's thread, which vmshark has plotted already. */
int ordinaryHostTask(const QWidget *window)
{
	const int nRows = entries(window)->rowCount();
	QMap<int, int> rowsByPid;

	/* Where the streams' times tie, the two sides order them differently. */
	for (int row = 0, seen = 0; row < nRows && seen < 1000; row++) {
		if (entryText(window, row, ">>").toInt() != HOST_STREAM)
			continue;
		seen++;
		if (!entryText(window, row, "Task").contains("KVM"))
			rowsByPid[entryText(window, row, "PID").toInt()]++;
	}
	rowsByPid.remove(0);
	if (rowsByPid.isEmpty())
		qFatal("window-ready: the host has no task to plot");
	return std::max_element(rowsByPid.begin(), rowsByPid.end()).key();
}

int searchInfo(QObject *viewer, const QString &text)
{
	const QRegularExpression position(R"(\d+ / (\d+))");
	auto *field = viewer->findChild<QLineEdit *>();

	for (QComboBox *box : viewer->findChildren<QComboBox *>())
		box->setCurrentText("Info");
	field->setText(text);
	Q_EMIT field->returnPressed();
	for (const QLabel *label : viewer->findChildren<QLabel *>())
		if (const auto match = position.match(label->text()); match.hasMatch())
			return match.captured(1).toInt();
	return 0;
}

void showOnlyOnHost(QWidget *window, const char *event)
{
	kshark_data_stream *host = kshark_get_data_stream(kshark_current(), HOST_STREAM);

	reinterpret_cast<KsDataStore *>(childOfClass(window, "KsDataStore"))
		->applyPosEventFilter(HOST_STREAM, {kshark_find_event_id(host, event)});
}

} // namespace

void measureInteractions(QWidget *window)
{
	QObject *viewer = childOfClass(window, "KsTraceViewer");
	QTableView *list = eventList(window);
	const int pid = ordinaryHostTask(window);

	/*
	 * Both sides show as much of the list, in a window too low for a new plot to change its
	 * layout. Each keeps the plots that it opened with.
	 */
	window->resize(1800, 700);
	list->setFixedSize(1100, 300);
	list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

	measureScrolling(list);
	measure("plot", [&] {
		if (!QMetaObject::invokeMethod(viewer, "addTaskPlot", Q_ARG(int, HOST_STREAM),
					       Q_ARG(int, pid)))
			qFatal("window-ready: cannot add a plot");
		return pid;
	});
	measure("search", [&] { return searchInfo(viewer, "HLT"); });
	measure("filter", [&] {
		showOnlyOnHost(window, "sched/sched_switch");
		return list->model()->rowCount();
	});
}
