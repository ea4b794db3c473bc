// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vcpu_dock.hpp"

#include <QAction>
#include <QEvent>
#include <QFileDialog>
#include <QRegularExpression>
#include <QVBoxLayout>

#include "copying.hpp"

namespace {

constexpr int MAX_WARNINGS_SHOWN = 4, MAX_MOMENTS_SHOWN = 2, WIDTH_CHARACTERS = 98;
constexpr double MAX_WINDOW_SHARE = 0.48;

QLabel *plainLabel(const char *name)
{
	auto *label = new QLabel;

	label->setObjectName(name);
	label->setTextFormat(Qt::PlainText);
	label->setWordWrap(true);
	label->setTextInteractionFlags(Qt::TextSelectableByMouse);
	guardCopies(label);
	/* A long name must not widen the dock. */
	label->setMinimumWidth(1);
	return label;
}

/* The folders are in the tooltip. */
QString withoutFolders(QString text)
{
	return text.replace(QRegularExpression("(^|(?<=\\s))\\.{0,2}/[^:,;\\n]*/"), "");
}

} // namespace

VcpuDock::VcpuDock(const QList<QAction *> &actions, QWidget *parent)
	: QDockWidget("vCPUs", parent), _range(plainLabel("range")),
	  _warnings(plainLabel("warnings")), _moment(plainLabel("moment")),
	  _waiting(new QLabel("Analysing…"))
{
	auto *layout = new QVBoxLayout;

	setObjectName("vmshark-vcpus");
	setWindowIcon(QIcon(":/vmshark/vcpus.svg"));
	toggleViewAction()->setIcon(windowIcon());
	_loadPeers->setObjectName("loadPeers");
	_warnings->setStyleSheet("#warnings { background: #fff3cd; color: #4d3800; padding: 6px }");
	_moment->setFixedHeight(2 * MAX_MOMENTS_SHOWN * (fontMetrics().lineSpacing() + 1));
	_moment->setAlignment(Qt::AlignTop);
	_splitter->addWidget(_vcpus);
	_splitter->addWidget(makeLanes());
	_splitter->addWidget(makeTabs());
	_splitter->setStretchFactor(2, 1);

	layout->setContentsMargins(0, 0, layout->contentsMargins().right(), 0);
	layout->addLayout(makeBar(actions));
	layout->addWidget(_warnings);
	layout->addWidget(_loadPeers);
	layout->addWidget(_splitter, 1);
	layout->addWidget(_moment);
	setWidget(new QWidget);
	widget()->setLayout(layout);

	connect(_vcpus, &TableView::rowActivated, this,
		[this](int row) { Q_EMIT plotWanted(VcpuRow(_rows[row])); });
	connect(_stalls, &TableView::rowActivated, this,
		[this](int row) { Q_EMIT stallWanted(stall(_stallList[row])); });
	connect(_lanes, &Lanes::momentActivated, this, [this](const vcpu *which, qint64 time) {
		stall found;

		if (stall_at(which, time, &found))
			Q_EMIT stallWanted(found);
	});
	_splitter->installEventFilter(this);
	connect(_splitter, &QSplitter::splitterMoved, this, [this] { _heightsChosen = true; });
	connect(_clock, &ClockBox::clockWanted, this, &VcpuDock::clockWanted);
	connect(_loadPeers, &QPushButton::clicked, this, &VcpuDock::peersWanted);
	connect(this, &QDockWidget::visibilityChanged, this, &VcpuDock::refresh);
	connect(_overhead, &QToolButton::clicked, this, &VcpuDock::toggleOverhead);
	connect(&_indexes, &Indexes::made, this, [this] {
		showNotes();
		refresh();
	});
	setOverheadFile({});
	setContent({}, nullptr);
}

QLayout *VcpuDock::makeBar(const QList<QAction *> &actions)
{
	auto *bar = new QHBoxLayout;

	_range->setWordWrap(false);
	_waiting->hide();
	_overhead->setObjectName("overhead");
	_overhead->setText("Overhead…");
	_overhead->setCheckable(true);
	bar->addWidget(_range, 1);
	bar->addWidget(_waiting);
	bar->addWidget(_clock);
	bar->addWidget(_overhead);
	for (QAction *action : actions) {
		auto *button = new QToolButton;

		button->setDefaultAction(action);
		button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
		bar->addWidget(button);
	}
	return bar;
}

QWidget *VcpuDock::makeLanes()
{
	auto *page = new QWidget;
	auto *layout = new QVBoxLayout(page);
	auto *scroll = new QScrollArea;

	scroll->setWidget(_lanes);
	scroll->setWidgetResizable(true);
	layout->setContentsMargins({});
	layout->setSpacing(2);
	layout->addWidget(scroll, 1);
	layout->addWidget(_legend);
	return page;
}

QWidget *VcpuDock::makeTabs()
{
	_grouping->setObjectName("grouping");
	_grouping->addItem("by reason", 0);
	_grouping->addItem("and vCPU", BY_VCPU);
	_grouping->addItem("and MSR, port or address", BY_DETAIL);
	_grouping->addItem("and guest task", BY_TASK);
	_grouping->addItem("and guest function", BY_FUNCTION);
	_tabs->setCornerWidget(_grouping);
	_tabs->setDocumentMode(true);
	_tabs->addTab(_stalls, "Stalls");
	_tabs->addTab(_exits, "Exits");
	_tabs->addTab(_culprits, "Taken by");
	_tabs->addTab(_victims, "Guest tasks");
	connect(_tabs, &QTabWidget::currentChanged, this, &VcpuDock::refreshTab);
	connect(_grouping, qOverload<int>(&QComboBox::currentIndexChanged), this,
		&VcpuDock::refreshTab);
	return _tabs;
}

/* Not from the figures: they come later, and a new width would have the main graph painted again.
 */
int VcpuDock::wantedWidth() const
{
	return std::min(WIDTH_CHARACTERS * fontMetrics().horizontalAdvance('0'),
			int(parentWidget()->width() * MAX_WINDOW_SHARE));
}

void VcpuDock::setOverheadFile(const QByteArray &path)
{
	struct error err;

	_overheadPath = path;
	_overheadError.clear();
	_costs.reset();
	if (!path.isEmpty() && calibration_read(path.constData(), &_costs.emplace(), &err)) {
		_overheadError = shown(err.text);
		_costs.reset();
	}
	_overhead->setChecked(_costs.has_value());
	_overhead->setToolTip(plainToolTip(
		_costs ? "Tracing is estimated from " + shown(path.constData()) + ". Click to stop."
		       : "Estimate the share of tracing, from a file that vmshark calibrate wrote"));
	showNotes();
	refresh();
}

void VcpuDock::toggleOverhead()
{
	setOverheadFile(
		_costs ? QByteArray()
		       : QFile::encodeName(QFileDialog::getOpenFileName(
				 this, "Open a calibration", QFile::decodeName(_overheadPath),
				 "Calibrations (*.json);;All files (*)")));
}

Tracing VcpuDock::tracing()
{
	return _costs ? Tracing{&*_costs, _indexes.events()} : Tracing();
}

QStringList VcpuDock::notes()
{
	QStringList all = _snapshot.warnings;

	if (!_overheadError.isEmpty())
		all.prepend(_overheadError);
	if (_analysis)
		all << _analysis->advice();
	if (const tally *events = tracing().events)
		all << _analysis->overheadWarnings(*_costs, _overheadPath, events);
	return all;
}

void VcpuDock::showNotes()
{
	const QStringList all = notes();
	const int nPeers = int(_snapshot.unloadedPeers.size());
	QStringList shownNotes = all.mid(0, MAX_WARNINGS_SHOWN), peers;

	if (all.size() > shownNotes.size())
		shownNotes << QString("%1 more are in the tooltip.")
				      .arg(all.size() - shownNotes.size());
	_warnings->setText(withoutFolders(shownNotes.join('\n')));
	_warnings->setToolTip(plainToolTip(all.join("\n\n")));
	_warnings->setVisible(!all.isEmpty());

	for (const QByteArray &path : std::as_const(_snapshot.unloadedPeers))
		peers << shown(path.constData());
	_loadPeers->setText(
		nPeers == 1 ? "Load 1 peer found beside these files"
			    : QString("Load %1 peers found beside these files").arg(nPeers));
	_loadPeers->setToolTip(plainToolTip(peers.join('\n')));
	_loadPeers->setVisible(nPeers);
}

/* The table and the lanes get what they need, up to a quarter and a third. */
void VcpuDock::shareHeight()
{
	const int all = _splitter->height() - 2 * _splitter->handleWidth();
	const int slack = fontMetrics().height() / 4;
	const int table = std::min(all / 4, _vcpus->wholeHeight() + slack);
	const int lanes =
		std::min(all / 3, _lanes->sizeHint().height() +
					  _legend->heightForWidth(_splitter->width()) + 2 * slack);

	_splitter->setSizes({table, lanes, all - table - lanes});
}

/* The figures may come before or after the window has its size. */
bool VcpuDock::eventFilter(QObject *watched, QEvent *event)
{
	if (watched == _splitter && event->type() == QEvent::Resize && _analysis && !_heightsChosen)
		shareHeight();
	return QDockWidget::eventFilter(watched, event);
}

void VcpuDock::setContent(const Snapshot &snapshot, const std::shared_ptr<Analysis> &analysis)
{
	unsigned states = 0;

	_snapshot = snapshot;
	_analysis = analysis;
	_indexes.setAnalysis(analysis);
	_rows = joinedVcpus(snapshot, analysis.get());
	_pinnedFor.reset();
	for (int i = 0; analysis && i < analysis->nVcpus(); i++)
		states |= vm_host_known_states(analysis->vcpuAt(i)->host);
	_legend->setStates(states);
	_lanes->setAnalysis(analysis);
	_clock->showClock(snapshot.clock, snapshot.hasGuests());
	showNotes();
	/* Even while hidden, nothing may stay that points into an old analysis. */
	_stallList.clear();
	for (TableView *view : {_stalls, _exits, _culprits, _victims})
		view->setTable({});
	for (TableView *view : findChildren<TableView *>())
		view->forgetTexts();
	_vcpus->setTable(vcpuTable(_rows, analysis.get(), tracing(),
				   analysis ? analysis->clipped(_view.selection()) : TimeRange()));
	refresh();
	if (analysis && std::exchange(_nRowsFitted, int(_rows.size())) != _rows.size())
		shareHeight();
}

void VcpuDock::setView(const ViewState &view)
{
	_view = view;
	if (_pinnedFor && !(*_pinnedFor == view.selection()))
		_pinnedFor.reset();
	refresh();
}

void VcpuDock::refresh()
{
	if (!isVisible())
		return;
	_lanes->setView(_view.visible, _view.markers);
	refreshTab();
	refreshMoment();
	if (!_analysis) {
		_range->setText(_snapshot.machines.isEmpty() ? "Nothing is loaded."
				: _snapshot.isAnalysable     ? "Analysing…"
							     : "No figures: a file has changed.");
		return;
	}

	const TimeRange range = _analysis->clipped(_view.selection());

	_range->setText(_rows.isEmpty()
				? "No vCPU ran in this recording."
				: _analysis->duration(range.to - range.from) +
					  (_view.markers.size() == 2 ? " between the markers"
								     : " in view"));
	_vcpus->setTable(vcpuTable(_rows, _analysis.get(), tracing(), range));
}

void VcpuDock::refreshTab()
{
	const QWidget *tab = _tabs->currentWidget();

	_grouping->setVisible(tab == _exits);
	_waiting->setVisible(_analysis && _costs && !_indexes.events());
	if (!_analysis)
		return;

	const TimeRange range = _analysis->clipped(_view.selection());

	if (tab == _exits) {
		refreshExits(range);
	} else if (tab == _culprits) {
		_culprits->setTable(culpritTable(*_analysis, range));
	} else if (tab == _victims) {
		_victims->setTable(victimTable(*_analysis, range));
	} else if (!_pinnedFor || _stallList.isEmpty()) {
		_stallList = longestStalls(*_analysis, range);
		_stalls->setTable(stallTable(*_analysis, _stallList));
	}
}

void VcpuDock::refreshExits(TimeRange range)
{
	const unsigned grouping = _grouping->currentData().toUInt();
	const exit_index *index = _indexes.exits(grouping);
	Tracing overhead = tracing();

	overhead.exitEvents = _costs ? _indexes.exitEvents(grouping) : nullptr;
	_waiting->setVisible(!index || (_costs && !overhead.exitEvents));
	_exits->setTable(index ? exitTable(*_analysis, index, grouping, overhead, range) : Table());
}

/* Of the vCPU that logged the marked event; else of those that ran on, or waited for, its CPU. */
void VcpuDock::refreshMoment()
{
	QStringList own, others;

	if (!_analysis || _view.markers.isEmpty()) {
		_moment->setToolTip({});
		_moment->setText(
			_rows.isEmpty()
				? ""
				: "Set a marker to see what ran at that moment, or double-click a stall.");
		return;
	}

	const int64_t time = _view.markers.first();

	for (const VcpuRow &row : std::as_const(_rows)) {
		const bool onHost = row.hostMachine == _view.markedMachine;

		if (!row.analysed)
			continue;
		if (onHost ? row.hostTid == _view.markedPid
			   : row.guestMachine == _view.markedMachine && row.vcpu == _view.markedCpu)
			own << momentText(*_analysis, row.analysed, time);
		else if (onHost && moment_at(row.analysed, time).host_cpu == _view.markedCpu)
			others << momentText(*_analysis, row.analysed, time);
	}
	own += others;
	_moment->setText(own.isEmpty() ? QString("No vCPU ran on the marked event's CPU at %1.")
						 .arg(_analysis->time(time))
				       : own.mid(0, MAX_MOMENTS_SHOWN).join('\n'));
	_moment->setToolTip(plainToolTip(own.join("\n\n")));
}
