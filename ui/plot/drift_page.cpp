// SPDX-License-Identifier: LGPL-2.1-or-later
#include "drift_page.hpp"

#include <QBuffer>
#include <QCheckBox>
#include <QFileInfo>
#include <QGridLayout>
#include <QLabel>
#include <QPainter>
#include <QSvgGenerator>

#include "../colors.hpp"

namespace {

constexpr int LEGEND_COLUMNS = 8, SWATCH_SIZE = 10;

QLayout *vcpuBoxes(const GuestDrift &drift, const QList<GuestPlot *> &plots)
{
	auto *grid = new QGridLayout;

	for (int vcpu = 0; vcpu < drift.vcpus.size(); vcpu++) {
		auto *box = new QCheckBox(QString("vCPU %1").arg(vcpu));
		QPixmap swatch(SWATCH_SIZE, SWATCH_SIZE);

		swatch.fill(seriesColor(vcpu));
		box->setIcon(swatch);
		box->setChecked(true);
		for (GuestPlot *plot : plots)
			QObject::connect(box, &QCheckBox::toggled, plot, [plot, vcpu](bool shown) {
				plot->setVcpuShown(vcpu, shown);
			});
		grid->addWidget(box, vcpu / LEGEND_COLUMNS, vcpu % LEGEND_COLUMNS);
	}
	grid->setHorizontalSpacing(2 * SWATCH_SIZE);
	grid->setColumnStretch(LEGEND_COLUMNS, 1);
	return grid;
}

} // namespace

DriftPage::DriftPage(const Drifts &drifts) : _drifts(drifts)
{
	auto *column = new QVBoxLayout(this);

	setAutoFillBackground(true);
	setBackgroundRole(QPalette::Base);
	column->setSpacing(0);
	for (const GuestDrift &drift : drifts)
		addGuest(drift);
	if (drifts.isEmpty())
		column->addWidget(new QLabel("No guest is loaded."));
	column->addStretch();
	setView(driftExtent(drifts), {});
}

void DriftPage::addGuest(const GuestDrift &drift)
{
	auto *column = static_cast<QVBoxLayout *>(layout());
	auto *heading = new QLabel(
		QString("%1<b>%2</b>: %3<br>%4")
			.arg(drift.inDoubt ? "<img src=':/vmshark/warning.svg' height=14 width=14> "
					   : "",
			     drift.name.toHtmlEscaped(), drift.verdict.toHtmlEscaped(),
			     drift.figures.toHtmlEscaped()));
	const TimeRange extent = driftExtent({drift});

	heading->setObjectName("verdict");
	heading->setWordWrap(true);
	heading->setTextInteractionFlags(Qt::TextSelectableByMouse);
	column->addWidget(heading);
	if (extent.from <= extent.to) {
		auto *offset = new OffsetPlot(drift);
		auto *rate = new RatePlot(drift);

		column->addWidget(offset, 3);
		column->addWidget(rate, 1);
		column->addLayout(vcpuBoxes(drift, {offset, rate}));
		connect(offset, &OffsetPlot::eventWanted, this, &DriftPage::eventWanted);
		connect(offset, &TimePlot::rangeWanted, this, &DriftPage::rangeWanted);
		connect(rate, &TimePlot::rangeWanted, this, &DriftPage::rangeWanted);
	}
	column->addSpacing(fontMetrics().height());
}

void DriftPage::setView(TimeRange range, const QVector<int64_t> &markers)
{
	for (TimePlot *plot : findChildren<TimePlot *>())
		plot->setView(range, markers);
}

void DriftPage::setDriftRemoved(bool removed)
{
	for (OffsetPlot *plot : findChildren<OffsetPlot *>())
		plot->setDriftRemoved(removed);
}

QString DriftPage::save(const QByteArray &path)
{
	const QString kind = QFileInfo(QFile::decodeName(path)).suffix().toLower();
	QBuffer content;

	content.open(QIODevice::WriteOnly);
	if (kind == "csv") {
		content.write(driftCsv(_drifts));
	} else if (kind == "png") {
		grab().save(&content, "PNG");
	} else if (kind == "svg") {
		QSvgGenerator svg;

		svg.setOutputDevice(&content);
		svg.setTitle("Clock drift");
		svg.setDescription("Guest clocks against their host's");
		svg.setResolution(logicalDpiX());
		svg.setSize(size());
		svg.setViewBox(rect());

		QPainter painter(&svg);

		render(&painter);
	} else {
		return "the name must end in .png, .svg or .csv";
	}

	/* QSaveFile ignores a failed flush, and takes no name that the locale cannot spell. */
	g_autoptr(GError) failure = nullptr;

	if (!g_file_set_contents(path.constData(), content.data().constData(), content.size(),
				 &failure))
		return shown(failure->message);
	return {};
}
