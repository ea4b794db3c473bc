// SPDX-License-Identifier: LGPL-2.1-or-later
#include "controller.hpp"

#include <unistd.h>

#include <QAction>
#include <QCoreApplication>
#include <QInputDialog>
#include <QScopedValueRollback>
#include <QTimer>

#include "dialogs/align_dialog.hpp"
#include "dialogs/export_dialog.hpp"
#include "dialogs/save_copies.hpp"
#include "plain_labels.hpp"

constexpr int DAMAGE_POLL_MS = 1000;

Controller::Controller(QMainWindow *window)
	: QObject(window), _stock(window), _loads(window), _drift(new DriftWindow(window)),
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
	keepStockLabelsPlain(window);
	setHooks();
	connectLoads();
	_loads.begin();
	noteChange();
}

Controller::~Controller()
{
	window_hooks = {};
}

void Controller::setHooks()
{
	static Controller *self;

	self = this;
	window_hooks.changed = [] { self->noteChange(); };
	window_hooks.progress = [](const char *machine, double fraction) {
		self->_loads.noteProgress(shown(machine), fraction);
	};
	window_hooks.rows_differ = [] {
		self->_stock.setPainting(false);
		self->_stock.forgetRows();
	};
	window_hooks.all_loaded = [] { self->analyse(); };
	window_hooks.overhead_given = [](const char *path) { self->_givenOverhead = path; };
	window_hooks.refused = [](const char *cause) { self->noteRefusal(shown(cause)); };
	window_hooks.choose_session = [](const opened *all) { return self->chooseSession(all); };
	window_hooks.draw = [](kshark_cpp_argv *argv, int stream, int id, int action) {
		self->draw(argv, {stream, action, id});
	};
}

void Controller::connectLoads()
{
	auto *poll = new QTimer(this);

	connect(&_loads, &LoadWatch::started, this, &Controller::loadStarted);
	connect(&_loads, &LoadWatch::sessionRead, this,
		[this] { _leftOut = _opener.beginSession(); });
	connect(&_loads, &LoadWatch::sessionRowsLoaded, &_opener, &Opener::endSession);
	connect(&_loads, &LoadWatch::sessionMarkersNext, this, [this] { _stock.makePlots(); });
	connect(&_loads, &LoadWatch::fileReady, this, &Controller::fileReady);
	connect(&_loads, &LoadWatch::complaining, this, &Controller::tellRefusal);
	connect(&_loads, &LoadWatch::ended, this, &Controller::awaitLoad);
	connect(&_opener, &Opener::refused, this, &Controller::noteRefusal);
	connect(poll, &QTimer::timeout, this, &Controller::lookForDamage);
	poll->start(DAMAGE_POLL_MS);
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

/* In place of KernelShark's "contains no data". */
void Controller::tellRefusal(QTextEdit *text)
{
	const QMutexLocker locked(&_refusalLock);

	if (!_refusal.isEmpty())
		text->setPlainText(_refusal);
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

/* KernelShark handles events while it loads, and would paint rows that are being freed. */
void Controller::loadStarted()
{
	_changed = 1;
	_leftOut.clear();
	_stock.setPainting(false);
	_dock->widget()->setEnabled(false);
	_drift->setEnabled(false);
}

void Controller::awaitLoad()
{
	if (!Stock::loadInProgress())
		loadEnded();
}

/* A saved session does not come here: it brings its own plots and window size. */
void Controller::fileReady()
{
	refresh();
	Stock::emptyTaskCollections();
	_navigator.plotFirstVcpus();
	_stock.fitPlots();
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
	_stock.mendRange();
	QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
	refresh();
	_opener.noteFiles();
	if (!_givenOverhead.isEmpty())
		_dock->setOverheadFile(std::exchange(_givenOverhead, {}));
	/* Painting millions of rows is slow: do it once, when plots and layout have settled. */
	QCoreApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
	_stock.setPainting(true);
	if (!_snapshot.machines.isEmpty() || !kshark_current()->n_streams)
		_loads.setTitle(_snapshot.title);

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

/* Some shows only as a row is read, and a file can change at any time. */
void Controller::lookForDamage()
{
	if (!_changed && !_navigating && countDamage() != _nDamaged)
		refresh();
}

void Controller::refresh()
{
	_nDamaged = countDamage();

	const QString before = std::exchange(_snapshot, takeSnapshot()).identity;

	if (_snapshot.identity != before) {
		_analysis.reset();
		_measuring.cancel();
		_drift->clearDrifts();
	}
	analyse();
	_snapshot.warnings = _leftOut + _snapshot.warnings;
	_snapshot.isAnalysable = _analysisFailure.isEmpty();
	if (!_snapshot.isAnalysable)
		_snapshot.warnings << _analysisFailure;
	takeAnalysis();
	_drift->clockBox()->showClock(_snapshot.clock, _snapshot.hasGuests());
	_alignByHand->setEnabled(_snapshot.machines.size() > 1);
	_saveCopies->setEnabled(_snapshot.machines.size() > 1);
	_export->setEnabled(!_snapshot.machines.isEmpty());
	if (_drift->isVisible())
		measure();
}

/* Null, and a warning in the dock, if a file cannot be read again. */
SessionPtr Controller::ownSession()
{
	struct error err;
	session *own = session_reopen(streams_linked_session(), &err);

	if (!own) {
		_snapshot.warnings << shown(err.text);
		_snapshot.warnings.removeDuplicates();
		_dock->setContent(_snapshot, _analysis);
	}
	return {own, session_free};
}

/*
 * KernelShark fills its list on one core before it says that a load is over. An analysis that
 * starts on the loading thread is ready by then, and the graph need be painted only once.
 */
void Controller::analyse()
{
	const QString identity = takeIdentity();
	struct error err;

	if (std::exchange(_analysedIdentity, identity) == identity)
		return;
	_analysing.cancel();
	_analysisFailure.clear();
	if (identity.isEmpty())
		return;

	const SessionPtr own(session_reopen(streams_linked_session(), &err), session_free);

	if (!own) {
		_analysisFailure = shown(err.text);
		return;
	}
	_analysing.start([own](const progress *proceed) { return Analysis::make(own, proceed); },
			 [this, identity](const std::shared_ptr<Analysis> &result) {
				 _endedAnalysis = result;
				 _endedIdentity = identity;
				 if (!_changed)
					 takeAnalysis();
			 });
}

void Controller::takeAnalysis()
{
	/* Not in a load: the dock shares out its height by the first one, and has no size yet. */
	const std::shared_ptr<Analysis> ended =
		_changed ? nullptr : std::exchange(_endedAnalysis, nullptr);
	const bool isNew = ended && _endedIdentity == _snapshot.identity;

	if (isNew)
		_analysis = ended;
	_dock->setContent(_snapshot, _analysis);
	/* The shading is all that is new, and painting is slow. */
	if (isNew && _stock.hasRows() &&
	    overlay().shadesAnything(_stock.visibleRange(), _stock.nBins()))
		_stock.canvas()->update();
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

	Overlay::mendLabel(argv, plot);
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
}

void Controller::saveCopies()
{
	if (const SessionPtr own = ownSession())
		saveAlignedCopies(own, _stock.window());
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
