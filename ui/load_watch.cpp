// SPDX-License-Identifier: LGPL-2.1-or-later
#include "load_watch.hpp"

#include <QApplication>
#include <QErrorMessage>
#include <QStatusBar>
#include <QThread>

#include "stock.hpp"

namespace {

/* The values of KernelShark's bar. While the thread runs, it counts from 0 to 149 or 159. */
constexpr int SESSION_BEGUN = 10, SESSION_READ = 20, SESSION_ROWS_LOADED = 155,
	      SESSION_MARKERS_NEXT = 180, FILE_READY = 195;
constexpr int COUNT_NEARS_END = 130, COUNT_END = 150;
constexpr int POLL_MS = 100, PERCENT = 100;

QString progressText(const QString &machine, double fraction)
{
	return QString("Reading %1: %2%").arg(machine, QString::number(int(fraction * PERCENT)));
}

bool isFromUserToStock(const QObject *receiver, const QEvent *event)
{
	switch (event->type()) {
	case QEvent::MouseButtonPress:
	case QEvent::MouseButtonRelease:
	case QEvent::MouseButtonDblClick:
	case QEvent::MouseMove:
	case QEvent::Wheel:
	case QEvent::KeyPress:
	case QEvent::ContextMenu:
		return receiver->isWidgetType() &&
		       Stock::isStock(static_cast<const QWidget *>(receiver)->window());
	case QEvent::Shortcut:
		return true;
	default:
		return false;
	}
}

} // namespace

void LoadWatch::begin()
{
	qApp->installEventFilter(this);
	if (QWidget *load = Stock::loadInProgress()) {
		const int value = load->findChild<QProgressBar *>()->value();

		/* It is a saved session that has loaded the plugin. */
		watch(load);
		_lastValue = SESSION_BEGUN;
		follow(value);
	}
}

bool LoadWatch::eventFilter(QObject *receiver, QEvent *event)
{
	if (event->type() == QEvent::Show && !_load && Stock::isLoadWindow(receiver))
		watch(static_cast<QWidget *>(receiver));
	if (!_load)
		return false;
	if (event->type() == QEvent::Show && qobject_cast<QErrorMessage *>(receiver))
		Q_EMIT complaining(receiver->findChild<QTextEdit *>());
	/* KernelShark would act on rows that the other thread is freeing. */
	return isFromUserToStock(receiver, event);
}

void LoadWatch::watch(QWidget *load)
{
	auto *counter = load->findChild<QProgressBar *>();

	_load = load;
	_lastValue = 0;
	_isSession = false;
	_label = load->findChild<QLabel *>();
	_bar = new QProgressBar;
	_bar->setObjectName("vmshark-progress");
	_bar->setTextVisible(false);
	load->findChild<QStatusBar *>()->addPermanentWidget(_bar, 1);
	counter->hide();
	if (_label->text().contains("/proc/self/fd/"))
		_label->setText("Loading");
	noteProgress({}, 0);
	connect(counter, &QProgressBar::valueChanged, this, &LoadWatch::follow);
	connect(load, &QObject::destroyed, this, &LoadWatch::ended, Qt::QueuedConnection);
	Q_EMIT started();
}

void LoadWatch::follow(int value)
{
	if (std::exchange(_lastValue, value) == SESSION_BEGUN && value == SESSION_READ) {
		_isSession = true;
		Q_EMIT sessionRead();
	} else if (_isSession && value == SESSION_ROWS_LOADED) {
		Q_EMIT sessionRowsLoaded();
	} else if (_isSession && value == SESSION_MARKERS_NEXT) {
		Q_EMIT sessionMarkersNext();
	} else if (!_isSession && value == FILE_READY) {
		Q_EMIT fileReady();
	}
	/* At the end of its count, KernelShark would freeze until the thread is done. */
	while (showProgress() && value >= COUNT_NEARS_END && value < COUNT_END) {
		QCoreApplication::processEvents();
		QThread::msleep(POLL_MS);
	}
}

/* False unless one of our streams is being loaded. */
bool LoadWatch::showProgress()
{
	QMutexLocker locked(&_progressLock);
	const QString machine = _machine;
	const double fraction = _fraction;

	locked.unlock();
	if (!machine.isEmpty())
		_label->setText(progressText(machine, fraction));
	else if (fraction == 1)
		_label->setText("Filling the list and the graph");
	_bar->setValue(int(fraction * PERCENT));
	return !machine.isEmpty();
}

void LoadWatch::noteProgress(const QString &machine, double fraction)
{
	/* Nothing can be painted while the rows are gone, but others draw the title. */
	if (QThread::currentThread() == thread() && !_load) {
		if (!machine.isEmpty())
			setTitle(progressText(machine, fraction));
		return;
	}

	const QMutexLocker locked(&_progressLock);

	_machine = machine;
	_fraction = fraction;
}

void LoadWatch::setTitle(const QString &subject)
{
	/* Qt takes a single "[*]" for the place of a mark. */
	_window->setWindowTitle(subject.isEmpty()
					? "Kernel Shark"
					: "Kernel Shark (" +
						  QString(subject).replace("[*]", "[*][*]") + ')');
}
