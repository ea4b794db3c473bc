// SPDX-License-Identifier: LGPL-2.1-or-later
#include "controller.hpp"

#include <unistd.h>

#include <QAction>
#include <QCoreApplication>
#include <QInputDialog>
#include <QProgressBar>
#include <QThread>

#include "core.hpp"

namespace {

/* What fits above the event list on an ordinary screen. */
constexpr int FIRST_COMBOS = 4, FIRST_HOST_CPUS = 2;

/* The first vCPU of every guest, then the second. */
QVector<VcpuRow> firstVcpus(QVector<VcpuRow> rows)
{
	rows.erase(std::remove_if(
			   rows.begin(), rows.end(),
			   [](const VcpuRow &row) { return !row.combo || !row.problem.isEmpty(); }),
		   rows.end());
	std::stable_sort(rows.begin(), rows.end(),
			 [](const VcpuRow &a, const VcpuRow &b) { return a.vcpu < b.vcpu; });
	rows = rows.mid(0, FIRST_COMBOS);
	std::stable_sort(rows.begin(), rows.end(), [](const VcpuRow &a, const VcpuRow &b) {
		return a.combo->guestStream < b.combo->guestStream;
	});
	return rows;
}

} // namespace

Controller::Controller(QMainWindow *window)
	: QObject(window), _stock(window), _drift(new DriftWindow(window))
{
	auto *showDrift = new QAction(_drift->windowIcon(), _drift->windowTitle(), this);
	QMenu *tools = _stock.menu("Tools");

	_dock = new VcpuDock(showDrift, window);
	window->addDockWidget(Qt::RightDockWidgetArea, _dock);
	tools->addSeparator();
	tools->addActions({_dock->toggleViewAction(), showDrift});

	connect(showDrift, &QAction::triggered, this, [this] {
		_drift->show();
		_drift->raise();
		_drift->activateWindow();
	});
	connect(_dock, &VcpuDock::plotWanted, this, &Controller::plot);
	connect(_dock, &VcpuDock::rawClockWanted, this, &Controller::setRawClock);
	connect(_dock, &VcpuDock::peersWanted, this, &Controller::loadPeers);
}

void Controller::noteChange()
{
	if (_changed.testAndSetOrdered(0, 1))
		QMetaObject::invokeMethod(this, &Controller::awaitLoad, Qt::QueuedConnection);
}

void Controller::noteRefusal(const QString &cause)
{
	const QMutexLocker locked(&_refusalLock);

	_refusal = cause;
	noteChange();
}

int Controller::chooseSession(const opened *sessions)
{
	QStringList choices;
	int chosen = -1;

	ptr_array_for_each(const session, each, sessions->sessions) {
		QStringList names;

		ptr_array_for_each(const machine, member, each->machines)
			names << shown(member->name);
		choices << QString("%1 (%2)").arg(shown(each->reference->file->path),
						  names.join(", "));
	}

	const auto ask = [&] {
		QInputDialog dialog(_stock.window(), Qt::WindowStaysOnTopHint);

		dialog.setWindowTitle("Open a recording");
		dialog.setLabelText("These are different recordings. Which one?");
		dialog.setOption(QInputDialog::UseListViewForComboBoxItems);
		dialog.setComboBoxItems(choices);
		if (dialog.exec())
			chosen = int(choices.indexOf(dialog.textValue()));
	};

	QMetaObject::invokeMethod(this, ask,
				  QThread::currentThread() == thread()
					  ? Qt::DirectConnection
					  : Qt::BlockingQueuedConnection);
	return chosen;
}

/* KernelShark handles events while it loads on another thread, and does not say when it is done. */
void Controller::awaitLoad()
{
	QWidget *load = Stock::loadInProgress();

	if (!load) {
		loadEnded();
		return;
	}
	if (load == _watchedLoad)
		return;
	_watchedLoad = load;
	_geometryBeforeLoad = _stock.window()->geometry();
	_dock->widget()->setEnabled(false);
	connect(load->findChild<QProgressBar *>(), &QProgressBar::valueChanged, this,
		[this](int value) {
			if (value == Stock::FILE_READY_PROGRESS)
				fileReady();
		});
	connect(load, &QObject::destroyed, this, &Controller::awaitLoad, Qt::QueuedConnection);
}

/* A saved session does not come here: it brings its own plots and window size. */
void Controller::fileReady()
{
	/* Painting millions of rows is slow: do it once, when plots and layout have settled. */
	_stock.setPainting(false);
	refresh();
	Stock::emptyTaskCollections();
	plotFirstVcpus();
	if (!_snapshot.streams.isEmpty() && !std::exchange(_sized, true))
		_stock.enlarge();
}

void Controller::loadEnded()
{
	const QString title = _stock.window()->windowTitle();

	_changed = 0;
	_dock->widget()->setEnabled(true);
	/* A guest that was loaded before its host. */
	if (streams_need_reload())
		_stock.reload();
	refresh();
	QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
	_stock.setPainting(true);
	if (title.contains("/proc/self/fd/"))
		_stock.window()->setWindowTitle(QString("Kernel Shark (%1)").arg(_snapshot.title));

	const QMutexLocker locked(&_refusalLock);

	if (!_refusal.isEmpty()) {
		_snapshot.warnings.prepend(std::exchange(_refusal, {}));
		_dock->setSnapshot(_snapshot);
		_stock.restoreCpuCollections();
		/* KernelShark shrinks its window after any error, as if it were empty. */
		if (!_snapshot.streams.isEmpty() && _geometryBeforeLoad.isValid())
			_stock.window()->setGeometry(_geometryBeforeLoad);
	}
}

void Controller::refresh()
{
	_snapshot = takeSnapshot();
	_dock->setSnapshot(_snapshot);
	_drift->setDrifts(_snapshot.drifts);
}

void Controller::plotFirstVcpus()
{
	const QVector<VcpuRow> rows = firstVcpus(_snapshot.vcpus);
	QMap<int, QVector<int>> cpus;
	QVector<Combo> combos;
	QVector<int> hostCpus;

	for (const VcpuRow &row : rows) {
		combos << *row.combo;
		cpus[row.combo->guestStream] = cpus[row.combo->hostStream] = {};
		for (const int cpu : row.hostCpus)
			if (!hostCpus.contains(cpu) && hostCpus.size() < FIRST_HOST_CPUS)
				hostCpus << cpu;
	}
	if (rows.isEmpty())
		return;

	/* In an append, plots that the user has chosen stay. */
	const QVector<Combo> present = _stock.hasBeenDrawn() ? _stock.combos() : QVector<Combo>();

	if (!present.isEmpty() && present != _offeredCombos)
		return;
	for (const VcpuRow &row : qAsConst(_snapshot.vcpus))
		if (row.combo && row.problem.isEmpty())
			cpus[row.combo->guestStream] = {};
	std::sort(hostCpus.begin(), hostCpus.end());
	cpus[_snapshot.hostStream] = hostCpus;
	_offeredCombos = combos;
	_stock.setPlots(cpus, combos);
}

void Controller::plot(const Combo &combo)
{
	QVector<Combo> combos = _stock.combos();

	if (!combos.contains(combo))
		_stock.setPlots({}, combos << combo);
	_stock.scrollTo(combo);
}

void Controller::setRawClock(bool raw)
{
	struct error err;

	if (streams_set_clock(raw ? CLOCK_MODE_RAW : CLOCK_MODE_REFINED, &err))
		noteRefusal(shown(err.text));
	else
		_stock.reload();
}

/* As one list, so that they all come in one load, whatever libtracecmd makes of them. */
void Controller::loadPeers()
{
	QVector<char *> paths;
	request peers = {};
	struct error err;

	for (QByteArray &path : _snapshot.unloadedPeers)
		paths << path.data();
	paths << nullptr;
	peers.paths = paths.data();
	peers.no_peers = true;

	const int list = list_create(&peers, &err);

	if (list < 0) {
		noteRefusal(shown(err.text));
		return;
	}
	_stock.append(shownAndFreed(descriptor_path(list)));
	close(list);
}
