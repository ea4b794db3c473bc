// SPDX-License-Identifier: LGPL-2.1-or-later
#include "drift_window.hpp"

#include <QCheckBox>
#include <QGridLayout>
#include <QIcon>
#include <QLabel>

#include "plot/drift_plot.hpp"

namespace {

constexpr int LEGEND_COLUMNS = 8;
constexpr int SWATCH_SIZE = 12;

QLayout *legend(const GuestDrift &drift, DriftPlot *plot)
{
	auto *grid = new QGridLayout;

	for (int vcpu = 0; vcpu < drift.vcpus.size(); vcpu++) {
		auto *box = new QCheckBox(QString("vCPU %1").arg(vcpu));
		QPixmap swatch(SWATCH_SIZE, SWATCH_SIZE);

		swatch.fill(DriftPlot::vcpuColor(vcpu));
		box->setIcon(swatch);
		box->setChecked(true);
		QObject::connect(box, &QCheckBox::toggled, plot,
				 [plot, vcpu](bool shown) { plot->setVcpuShown(vcpu, shown); });
		grid->addWidget(box, vcpu / LEGEND_COLUMNS, vcpu % LEGEND_COLUMNS);
	}
	grid->setColumnStretch(LEGEND_COLUMNS, 1);
	return grid;
}

void addGuest(QVBoxLayout *layout, const GuestDrift &drift)
{
	auto *plot = new DriftPlot(drift);

	layout->addWidget(new QLabel("<b>" + drift.name.toHtmlEscaped() +
				     "</b>: " + drift.summary.toHtmlEscaped()));
	if (plot->isEmpty()) {
		delete plot;
		return;
	}
	layout->addWidget(plot, 1);
	layout->addLayout(legend(drift, plot));
	layout->addSpacing(SWATCH_SIZE);
}

} // namespace

DriftWindow::DriftWindow(QWidget *parent) : QScrollArea(parent)
{
	setObjectName("vmshark-drift");
	setWindowFlag(Qt::Window);
	setWindowTitle("Clock drift");
	setWindowIcon(QIcon(":/vmshark/drift.svg"));
	setWidgetResizable(true);
	resize(fontMetrics().height() * QSize(54, 42));
}

void DriftWindow::setDrifts(const QVector<GuestDrift> &drifts)
{
	_drifts = drifts;
	_stale = true;
	if (isVisible())
		rebuild();
}

void DriftWindow::showEvent(QShowEvent *event)
{
	if (_stale)
		rebuild();
	QScrollArea::showEvent(event);
}

void DriftWindow::rebuild()
{
	auto *page = new QWidget;
	auto *layout = new QVBoxLayout(page);

	for (const GuestDrift &drift : qAsConst(_drifts))
		addGuest(layout, drift);
	layout->addStretch();
	layout->addWidget(new QLabel(
		_drifts.isEmpty()
			? "No guest is loaded."
			: "Offsets are host minus guest, less the first one. Marks are recorded "
			  "samples; lines are what was applied."));
	setWidget(page);
	_stale = false;
}
