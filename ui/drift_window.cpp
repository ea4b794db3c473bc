// SPDX-License-Identifier: LGPL-2.1-or-later
#include "drift_window.hpp"

#include <QBoxLayout>
#include <QFileDialog>
#include <QLabel>
#include <QMessageBox>
#include <QPointer>

DriftWindow::DriftWindow(QWidget *parent) : QWidget(parent, Qt::Window)
{
	auto *layout = new QVBoxLayout(this);
	auto *bar = new QHBoxLayout;
	auto *all = new QPushButton("Show &all");

	setObjectName("vmshark-drift");
	setWindowTitle("Clock drift");
	setWindowIcon(QIcon(":/vmshark/drift.svg"));
	resize(fontMetrics().height() * QSize(60, 48));
	_removeDrift->setToolTip(
		"Take the steady drift off the offsets too, to see the band and the wander");
	_scroll->setWidgetResizable(true);
	_scroll->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
	bar->addWidget(_clock);
	bar->addWidget(_removeDrift);
	bar->addStretch();
	bar->addWidget(all);
	bar->addWidget(_save);
	layout->addLayout(bar);
	layout->addWidget(_scroll);
	layout->addWidget(new QLabel(
		"Drag to zoom, here or in the main graph. Double-click a red mark to go to its event."));

	connect(all, &QPushButton::clicked, this, [this] {
		Q_EMIT rangeWanted({-CLOCK_TIME_LIMIT, CLOCK_TIME_LIMIT});
	});
	connect(_save, &QPushButton::clicked, this, &DriftWindow::save);
	clearDrifts();
}

void DriftWindow::clearDrifts()
{
	auto *note = new QLabel("Measuring…");

	note->setAlignment(Qt::AlignCenter);
	_page = nullptr;
	_scroll->setWidget(note);
	_save->setEnabled(false);
}

void DriftWindow::setDrifts(const Drifts &drifts)
{
	_page = new DriftPage(drifts);
	_extent = driftExtent(drifts);
	_page->setDriftRemoved(_removeDrift->isChecked());
	_scroll->setWidget(_page);
	_save->setEnabled(true);
	connect(_removeDrift, &QCheckBox::toggled, _page, &DriftPage::setDriftRemoved);
	connect(_page, &DriftPage::rangeWanted, this, &DriftWindow::rangeWanted);
	connect(_page, &DriftPage::eventWanted, this, &DriftWindow::eventWanted);
	setView(_view);
}

/* Samples are taken before the first event and after the last, where the main graph never goes. */
void DriftWindow::setView(const ViewState &view)
{
	_view = view;
	if (_page)
		_page->setView(view.showsAll ? _extent : view.visible, view.markers);
}

void DriftWindow::save()
{
	QFileDialog dialog(this, "Save Clock Drift", "clock-drift");

	dialog.setAcceptMode(QFileDialog::AcceptSave);
	dialog.setNameFilters({"PNG picture (*.png)", "SVG picture (*.svg)", "CSV table (*.csv)"});
	dialog.setDefaultSuffix("png");
	connect(&dialog, &QFileDialog::filterSelected, [&dialog](const QString &filter) {
		dialog.setDefaultSuffix(filter.left(3).toLower());
	});
	if (!dialog.exec() || !_page)
		return;

	const QString path = dialog.selectedFiles().first();
	const QString failure = _page->save(QFile::encodeName(path));

	if (!failure.isEmpty())
		QMessageBox::warning(this, dialog.windowTitle(),
				     plainToolTip(path + ": " + failure));
}
