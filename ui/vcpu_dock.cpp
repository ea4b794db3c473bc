// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vcpu_dock.hpp"

#include <QHeaderView>
#include <QSortFilterProxyModel>
#include <QToolButton>
#include <QVBoxLayout>

namespace {

constexpr int MAX_WARNINGS_SHOWN = 4;

QLabel *plainLabel(const char *name)
{
	auto *label = new QLabel;

	label->setObjectName(name);
	label->setTextFormat(Qt::PlainText);
	label->setWordWrap(true);
	label->setTextInteractionFlags(Qt::TextSelectableByMouse);
	/* A long path must not widen the dock. */
	label->setMinimumWidth(1);
	return label;
}

/* Lets a path wrap at its slashes. */
QString breakable(QString text)
{
	return text.replace('/', QStringLiteral("/\u200b"));
}

} // namespace

VcpuDock::VcpuDock(QAction *showDrift, QWidget *parent)
	: QDockWidget("vCPUs", parent), _table(new QTreeView), _clock(new QComboBox),
	  _warnings(plainLabel("warnings")), _hint(plainLabel("hint")), _loadPeers(new QPushButton)
{
	auto *sorted = new QSortFilterProxyModel(this);
	auto *drift = new QToolButton;
	auto *clockLabel = new QLabel("C&lock:");
	auto *bar = new QHBoxLayout;
	auto *layout = new QVBoxLayout;

	setObjectName("vmshark-vcpus");
	setWindowIcon(QIcon(":/vmshark/vcpus.svg"));
	toggleViewAction()->setIcon(windowIcon());

	sorted->setSourceModel(&_model);
	sorted->setSortRole(VcpuModel::SortRole);
	_table->setModel(sorted);
	_table->setRootIsDecorated(false);
	_table->setUniformRowHeights(true);
	_table->setAlternatingRowColors(true);
	_table->setAllColumnsShowFocus(true);
	_table->sortByColumn(-1, Qt::AscendingOrder);
	_table->setSortingEnabled(true);

	_clock->setObjectName("clock");
	_clock->addItems({"recorded", "raw"});
	_clock->setToolTip("recorded: guests on the host's clock\nraw: each machine on its own");
	clockLabel->setBuddy(_clock);
	drift->setDefaultAction(showDrift);
	drift->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
	_loadPeers->setObjectName("loadPeers");
	_warnings->setStyleSheet("background: #fff3cd; color: #4d3800; padding: 6px");

	bar->addWidget(clockLabel);
	bar->addWidget(_clock);
	bar->addStretch();
	bar->addWidget(drift);
	layout->addLayout(bar);
	for (QWidget *part : std::initializer_list<QWidget *>{_warnings, _loadPeers, _table, _hint})
		layout->addWidget(part);
	setWidget(new QWidget);
	widget()->setLayout(layout);

	connect(_table, &QTreeView::activated, this, [this, sorted](const QModelIndex &index) {
		if (const auto combo = _model.row(sorted->mapToSource(index).row()).combo)
			Q_EMIT plotWanted(*combo);
	});
	connect(_clock, qOverload<int>(&QComboBox::currentIndexChanged), this,
		[this](int index) { Q_EMIT rawClockWanted(index); });
	connect(_loadPeers, &QPushButton::clicked, this, &VcpuDock::peersWanted);
	setSnapshot({});
}

void VcpuDock::setSnapshot(const Snapshot &snapshot)
{
	const QSignalBlocker quiet(_clock);
	const int nPeers = int(snapshot.unloadedPeers.size());
	QStringList warnings = snapshot.warnings.mid(0, MAX_WARNINGS_SHOWN), peers;

	_model.setRows(snapshot.vcpus);
	_table->header()->setStretchLastSection(false);
	_table->header()->resizeSections(QHeaderView::ResizeToContents);
	_table->setMinimumWidth(_table->header()->length() + 2 * _table->frameWidth());
	_table->header()->setStretchLastSection(true);
	_clock->setCurrentIndex(snapshot.rawClock);
	_clock->setEnabled(!snapshot.drifts.isEmpty());

	if (snapshot.warnings.size() > warnings.size())
		warnings << QString("%1 more are on standard error.")
				    .arg(snapshot.warnings.size() - warnings.size());
	_warnings->setText(breakable(warnings.join("\n\n")));
	_warnings->setVisible(!warnings.isEmpty());

	for (const QByteArray &path : snapshot.unloadedPeers)
		peers << QString::fromUtf8(path).toHtmlEscaped();
	_loadPeers->setText(
		nPeers == 1 ? "Load 1 peer found beside these files"
			    : QString("Load %1 peers found beside these files").arg(nPeers));
	_loadPeers->setToolTip("<p>" + peers.join("<br>") + "</p>");
	_loadPeers->setVisible(nPeers);

	_hint->setText(snapshot.vcpus.isEmpty()
			       ? "No guest is loaded."
			       : "Double-click a row to plot its thread beside the guest CPU.");
}
