// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Measures how long KernelShark takes to show its data.
 *
 *   LD_PRELOAD=window-ready.so kernelshark ...     (or a launcher that execs it)
 *
 * Prints "READY ms n rows n peak_mb n" and one "DOCK title" per dock, saves all
 * windows side by side in $SHOT if that is set, then quits the ordinary way.
 * The time runs from the start of the process to the last busy moment before
 * half a second of quiet, so deferred work and worker threads count.
 * With $MEASURE_DOCK set, it then zooms and pans under each of vmshark's tabs, and
 * prints "DOCK_UPDATE worst_ms x median_ms y": the CPU time to refill and paint the dock.
 * A message box that stays open ends the run with "BLOCKED text" and status 3.
 */
#include <QtWidgets>

#include <cstdio>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

namespace {

constexpr int TICK_MS = 20, QUIET_MS = 500, BLOCKED_MS = 2000;

double clockMs(clockid_t id)
{
	timespec t;
	clock_gettime(id, &t);
	return double(t.tv_sec) * 1e3 + double(t.tv_nsec) / 1e6;
}

/* Field 22 of /proc/self/stat; exec keeps it, so a launcher's time is included. */
double processStartMs()
{
	QFile stat("/proc/self/stat");
	if (!stat.open(QIODevice::ReadOnly))
		qFatal("window-ready: cannot read /proc/self/stat");
	const QByteArray line = stat.readAll();
	const QByteArray ticks = line.mid(line.lastIndexOf(')') + 2).split(' ').value(19);
	return ticks.toDouble() * 1e3 / double(sysconf(_SC_CLK_TCK));
}

QWidgetList shownWindows()
{
	QWidgetList shown;
	for (QWidget *w : QApplication::topLevelWidgets())
		if (w->isVisible())
			shown.insert(w->inherits("KsMainWindow") ? 0 : shown.size(), w);
	return shown;
}

/* KernelShark waits on its error messages although they are not modal. */
QWidget *blockingDialog()
{
	for (QWidget *w : shownWindows())
		if (w->inherits("QErrorMessage") || w->inherits("QMessageBox"))
			return w;
	return nullptr;
}

/* Entries behind the event table, filtered out or not. */
QAbstractItemModel *entries(QWidget *window)
{
	for (auto *table : window->findChildren<QTableView *>())
		if (table->parent()->inherits("KsTraceViewer"))
			if (auto *proxy = qobject_cast<QAbstractProxyModel *>(table->model()))
				return proxy->sourceModel();
	return nullptr;
}

int rowCount(QWidget *window)
{
	return entries(window) ? entries(window)->rowCount() : 0;
}

int64_t entryTime(const QAbstractItemModel *model, int row)
{
	for (int column = 0; column < model->columnCount(); column++)
		if (model->headerData(column, Qt::Horizontal) == "Time Stamp")
			return int64_t(model->index(row, column).data().toDouble() * 1e9);
	qFatal("window-ready: the list has no times");
}

QObject *childOfClass(const QWidget *window, const char *className)
{
	for (QObject *each : window->findChildren<QObject *>())
		if (each->inherits(className))
			return each;
	qFatal("window-ready: the window has no %s", className);
}

struct TimeRange {
	int64_t from, to;
};

/* The graph is moved by the drift window's signal, and is not painted: that is KernelShark's time.
 */
double dockUpdateMs(QWidget *window, QWidget *dock, TimeRange range)
{
	QObject *controller = childOfClass(window, "Controller");
	const bool moved = QMetaObject::invokeMethod(childOfClass(window, "DriftWindow"),
						     "rangeWanted", Q_ARG(TimeRange, range));
	const double start = clockMs(CLOCK_THREAD_CPUTIME_ID);

	if (!moved || !QMetaObject::invokeMethod(controller, "followGraph"))
		qFatal("window-ready: cannot move the graph");
	for (const QAbstractScrollArea *view : dock->findChildren<QAbstractScrollArea *>())
		if (view->isVisible())
			view->viewport()->grab();
	return clockMs(CLOCK_THREAD_CPUTIME_ID) - start;
}

void reportDockUpdates(QWidget *window)
{
	constexpr int64_t NARROWEST_NS = 10000;
	const int64_t first = entryTime(entries(window), 0);
	const int64_t length = entryTime(entries(window), rowCount(window) - 1) - first;
	auto *dock = static_cast<QWidget *>(childOfClass(window, "VcpuDock"));
	auto *tabs = dock->findChild<QTabWidget *>();
	QVector<double> times;

	for (int tab = 0; tab < tabs->count(); tab++) {
		tabs->setCurrentIndex(tab);
		dock->grab();
		for (int64_t span = length - length / 16; span > NARROWEST_NS; span /= 3)
			for (const int quarters : {1, 2, 3}) {
				const int64_t from = first + (length - span) / 4 * quarters;

				times << dockUpdateMs(window, dock, {from, from + span});
			}
	}
	std::sort(times.begin(), times.end());
	printf("DOCK_UPDATE worst_ms %.1f median_ms %.1f\n", times.last(), times[times.size() / 2]);
	fflush(stdout);
}

void screenshot()
{
	const QString path = qEnvironmentVariable("SHOT");
	if (path.isEmpty())
		return;

	QSize size(0, 0);
	for (QWidget *w : shownWindows())
		size = QSize(size.width() + w->width(), qMax(size.height(), w->height()));
	QImage sheet(size, QImage::Format_RGB32);
	sheet.fill(Qt::darkGray);
	QPainter painter(&sheet);
	for (QWidget *w : shownWindows()) {
		painter.drawPixmap(w->rect(), w->grab());
		painter.translate(w->width(), 0);
	}
	if (!sheet.save(path))
		qWarning("window-ready: cannot write %s", qPrintable(path));
}

[[noreturn]] void reportBlocked(QWidget *dialog)
{
	QStringList text(dialog->windowTitle());
	for (auto *label : dialog->findChildren<QLabel *>())
		text << label->text();
	for (auto *edit : dialog->findChildren<QTextEdit *>())
		text << edit->toPlainText();
	printf("BLOCKED %s\n", qPrintable(text.join(' ').simplified()));
	fflush(stdout);
	screenshot();
	_exit(3);
}

void reportReady(QWidget *window, double ms)
{
	rusage use;
	getrusage(RUSAGE_SELF, &use);
	printf("READY ms %.0f rows %d peak_mb %ld\n", ms, rowCount(window), use.ru_maxrss / 1024);
	for (auto *dock : window->findChildren<QDockWidget *>())
		printf("DOCK %s%s\n", qPrintable(dock->windowTitle()),
		       dock->isVisible() ? "" : " (hidden)");
	fflush(stdout);
	screenshot();
	if (qEnvironmentVariableIsSet("MEASURE_DOCK"))
		reportDockUpdates(window);
}

/* On a busy machine, a thread that works can get too little CPU time to be noticed by that. */
bool isAnalysing(const QWidget *window)
{
	const auto *label = window->findChild<QLabel *>("range");

	return label && label->text().startsWith("Analysing");
}

/* Returns true once the report is out. */
bool tick()
{
	static double lastTick, lastCpu, lastBusy, lastFree;
	static int lastRows;
	const double now = clockMs(CLOCK_BOOTTIME), cpu = clockMs(CLOCK_PROCESS_CPUTIME_ID);
	QWidget *dialog = blockingDialog();
	QWidget *window = shownWindows().value(0);

	if (!dialog || !lastFree)
		lastFree = now;
	else if (now - lastFree > BLOCKED_MS)
		reportBlocked(dialog);

	/* Files named on the command line load before the main loop starts (level 0). */
	const bool up = window && window->inherits("KsMainWindow") && !dialog &&
			!QApplication::activeModalWidget() &&
			QThread::currentThread()->loopLevel() == 1;
	const int rows = up ? rowCount(window) : -1;
	if (!up || isAnalysing(window) || rows != lastRows || now - lastTick > 5 * TICK_MS ||
	    cpu - lastCpu > TICK_MS / 2.0)
		lastBusy = now;
	lastTick = now;
	lastCpu = cpu;
	lastRows = rows;
	if (!up || now - lastBusy < QUIET_MS)
		return false;

	reportReady(window, lastBusy - processStartMs());
	return true;
}

void start()
{
	auto *timer = new QTimer(QCoreApplication::instance());
	QObject::connect(timer, &QTimer::timeout, [timer] {
		if (tick()) {
			timer->stop();
			/* Destroying a window that is still shown makes KernelShark read freed
			 * rows. */
			QApplication::closeAllWindows();
			QCoreApplication::exit(0);
		}
	});
	timer->start(TICK_MS);
}

} // namespace

Q_COREAPP_STARTUP_FUNCTION(start)
