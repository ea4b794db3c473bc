// SPDX-License-Identifier: LGPL-2.1-or-later
#include "controller.hpp"

#include <unistd.h>

#include <QAction>
#include <QCoreApplication>
#include <QInputDialog>
#include <QProgressBar>
#include <QScopedValueRollback>

#include "dialogs/align_dialog.hpp"
#include "dialogs/export_dialog.hpp"
#include "dialogs/save_copies.hpp"

Controller::Controller(QMainWindow *window)
	: QObject(window), _stock(window), _drift(new DriftWindow(window)),
	  _alignByHand(makeAction("Align by Hand…", nullptr, &Controller::alignByHand)),
	  _saveCopies(makeAction("Save Aligned Copies…", nullptr, &Controller::saveCopies)),
	  _export(makeAction("Export…", nullptr, &Controller::exportFile))
{
	QAction *drift =
		makeAction(_drift->windowTitle(), ":/vmshark/drift.svg", &Controller::showDrift);
	QAction *all = makeAction("Show all", nullptr, &Controller::showAll);
	QMenu *tools = _stock.menu("Tools"), *file = _stock.menu("File");

	all->setToolTip("Clear the markers and zoom out");
	_dock = new VcpuDock({all, drift}, window);
	window->addDockWidget(Qt::RightDockWidgetArea, _dock);
	/* Before Quit. */
	file->insertActions(file->actions().value(file->actions().size() - 1),
			    {_export, _saveCopies});
	tools->addSeparator();
	tools->addActions({_dock->toggleViewAction(), drift, _alignByHand});

	connect(_stock.canvas(), SIGNAL(frameSwapped()), this, SLOT(followGraph()),
		Qt::QueuedConnection);
	connect(_dock, &VcpuDock::plotWanted, this,
		[this](const VcpuRow &row) { _navigator.plotVcpu(row); });
	connect(_dock, &VcpuDock::stallWanted, this, &Controller::showStall);
	connect(_dock, &VcpuDock::clockWanted, this, &Controller::setClock);
	connect(_dock, &VcpuDock::peersWanted, this, &Controller::loadPeers);
	connect(_drift->clockBox(), &ClockBox::clockWanted, this, &Controller::setClock);
	connect(_drift, &DriftWindow::rangeWanted, this,
		[this](TimeRange range) { _navigator.showRange(range); });
	connect(_drift, &DriftWindow::eventWanted, this,
		[this](int machine, int vcpu, qint64 time) {
			_navigator.showEvent(machine, vcpu, time);
		});
}

QAction *Controller::makeAction(const QString &text, const char *icon, void (Controller::*act)())
{
	auto *action = new QAction(icon ? QIcon(icon) : QIcon(), text, this);

	connect(action, &QAction::triggered, this, [this, act] {
		if (!Stock::loadInProgress())
			(this->*act)();
	});
	return action;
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

void Controller::takeHeadStart()
{
	const QMutexLocker locked(&_headStartLock);
	const QString identity = takeSnapshot().identity;
	struct error err;

	if (identity == std::exchange(_headStartIdentity, identity))
		return;
	_headStart.reset();
	if (session *own = session_reopen(streams_linked_session(), &err))
		_headStart = std::make_shared<HeadStart>(SessionPtr(own, session_free));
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
	_dock->widget()->setEnabled(false);
	_drift->setEnabled(false);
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
	_navigator.plotFirstVcpus();
	if (!_snapshot.machines.isEmpty() && !std::exchange(_sized, true)) {
		_stock.enlarge();
		_stock.window()->resizeDocks({_dock}, {_dock->wantedWidth()}, Qt::Horizontal);
	}
}

void Controller::loadEnded()
{
	_changed = 0;
	_dock->widget()->setEnabled(true);
	_drift->setEnabled(true);
	/* A guest that was loaded before its host. */
	if (streams_need_reload())
		_stock.reload();
	refresh();
	QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
	_stock.setPainting(true);
	if (_stock.window()->windowTitle().contains("/proc/self/fd/"))
		_stock.window()->setWindowTitle(QString("Kernel Shark (%1)").arg(_snapshot.title));

	const QMutexLocker locked(&_refusalLock);

	if (!_refusal.isEmpty()) {
		_snapshot.warnings.prepend(std::exchange(_refusal, {}));
		_dock->setContent(_snapshot, _analysis);
		_stock.restoreCpuCollections();
		/* KernelShark shrinks its window after any error, as if it were empty. */
		if (!_snapshot.machines.isEmpty() && _paintedSize.isValid())
			_stock.window()->resize(_paintedSize);
	}
}

void Controller::refresh()
{
	const QString before = std::exchange(_snapshot, takeSnapshot()).identity;

	if (_snapshot.identity != before) {
		_analysis.reset();
		_measuring.cancel();
		_drift->clearDrifts();
	}
	_dock->setContent(_snapshot, _analysis);
	_drift->clockBox()->showClock(_snapshot.clock, _snapshot.hasGuests());
	_alignByHand->setEnabled(_snapshot.machines.size() > 1);
	_saveCopies->setEnabled(_snapshot.machines.size() > 1);
	_export->setEnabled(!_snapshot.machines.isEmpty());
	if (_snapshot.identity != before)
		analyse();
	if (_drift->isVisible())
		measure();
}

SessionPtr Controller::ownSession()
{
	struct error err;
	session *own = session_reopen(streams_linked_session(), &err);

	if (!own)
		_snapshot.warnings << shown(err.text);
	return {own, session_free};
}

void Controller::analyse()
{
	const QMutexLocker locked(&_headStartLock);
	std::shared_ptr<HeadStart> run = std::exchange(_headStart, nullptr);

	_analysing.cancel();
	if (std::exchange(_headStartIdentity, _snapshot.identity) != _snapshot.identity || !run) {
		const SessionPtr own = _snapshot.machines.isEmpty() ? nullptr : ownSession();

		run = own ? std::make_shared<HeadStart>(own) : nullptr;
	}
	if (run)
		_analysing.start(
			[run](const progress *proceed) { return run->await(proceed); },
			[this](const std::shared_ptr<Analysis> &result) {
				_analysis = result;
				_dock->setContent(_snapshot, result);
				/* The shading is all that is new, and painting is slow. */
				if (_stock.hasRows() &&
				    overlay().shadesAnything(_stock.visibleRange(), _stock.nBins()))
					_stock.canvas()->update();
			});
}

void Controller::measure()
{
	const SessionPtr own =
		_drift->hasDrifts() || _measuring.isRunning() ? nullptr : ownSession();

	if (own)
		_measuring.start(
			[own](const progress *proceed) {
				return measureDrifts(own.get(), proceed);
			},
			[this](const Drifts &drifts) { _drift->setDrifts(drifts); });
}

void Controller::draw(kshark_cpp_argv *argv, const Plot &plot)
{
	const bool hasRoomAbove = _stock.notePlot(argv);

	/* Until a load has been taken in, the streams may not be those of the snapshot. */
	if (!_changed)
		overlay().draw(argv, plot, hasRoomAbove);
}

/* No signal says that the range or a marker has moved, but the graph is then painted. */
void Controller::followGraph()
{
	if (_changed || _navigating || Stock::loadInProgress() || !_stock.window()->isVisible())
		return;

	const ViewState view = _navigator.view();

	_paintedSize = _stock.window()->size();
	if (view == _view)
		return;
	_view = view;
	_dock->setView(view);
	_drift->setView(view);
}

void Controller::showDrift()
{
	_drift->show();
	_drift->raise();
	_drift->activateWindow();
	measure();
}

void Controller::showStall(const stall &which)
{
	/* KernelShark handles events as it changes plots, and one could bring a new analysis. */
	const std::shared_ptr<Analysis> analysis = _analysis;

	if (!_navigating) {
		const QScopedValueRollback<bool> navigating(_navigating, true);

		_navigator.showStall(*analysis, which);
		_dock->pinStalls(_navigator.view().selection());
	}
	followGraph();
}

void Controller::setClock(clock_mode mode)
{
	struct error err;

	if (streams_set_clock(mode, &err))
		noteRefusal(shown(err.text));
	else
		_stock.reload();
}

void Controller::alignByHand()
{
	AlignDialog dialog(_snapshot, _stock.window());
	struct error err;

	if (!dialog.exec())
		return;
	if (streams_align_by_hand(dialog.machine(), dialog.offset().constData(),
				  dialog.threads().constData(), &err))
		noteRefusal(shown(err.text));
	else
		_stock.reload();
}

void Controller::exportFile()
{
	if (const SessionPtr own = ownSession())
		exportForOthers(own, _navigator.view(), _stock.window());
	else
		_dock->setContent(_snapshot, _analysis);
}

void Controller::saveCopies()
{
	if (const SessionPtr own = ownSession())
		saveAlignedCopies(own, _stock.window());
	else
		_dock->setContent(_snapshot, _analysis);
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
