// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Measures how long KernelShark takes to show its data.
 *
 *   LD_PRELOAD=window-ready.so kernelshark ...     (or a launcher that execs it)
 *
 * Prints "RESULT ready ms rows" and "PEAK_MB n", saves all windows side by side in $SHOT if that is
 * set, then quits the ordinary way. The time runs from the start of the process to the last busy
 * moment before half a second of quiet, so deferred work and worker threads count.
 * $MEASURE may ask for more results: "interactions" or "views".
 * A message box that stays open ends the run with "BLOCKED text" and status 3.
 */
#include "window.hpp"

#include <cstdio>
#include <sys/resource.h>
#include <unistd.h>

namespace {

constexpr int TICK_MS = 20, QUIET_MS = 500, BLOCKED_MS = 2000;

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
	const QString more = qEnvironmentVariable("MEASURE");
	rusage use;

	getrusage(RUSAGE_SELF, &use);
	printf("PEAK_MB %ld\n", use.ru_maxrss / 1024);
	report("ready", ms, entries(window)->rowCount());
	screenshot();
	if (more == "interactions")
		measureInteractions(window);
	else if (more == "views")
		measureViews(window);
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
	const int rows = up ? entries(window)->rowCount() : -1;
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
