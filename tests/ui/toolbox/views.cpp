// SPDX-License-Identifier: LGPL-2.1-or-later
#include "views.hpp"

#include <KPlotObject>
#include <KPlotPoint>
#include <KPlotWidget>
#include <QTest>

#include "dialogs.hpp"
#include "input.hpp"

namespace {

const QString GUEST = "Guest", VCPU = "vCPU", HOST_THREAD = "Host thread", HOST_CPUS = "Host CPUs";
const QStringList CLOCKS = {"Clock: refined", "Clock: recorded", "Clock: raw"};

QTreeView *vcpuTable()
{
	return dockTable("vcpus");
}

QModelIndex guestCell(const QString &guest, int vcpu)
{
	const QAbstractItemModel *model = vcpuTable()->model();

	for (int row = 0; row < model->rowCount(); row++)
		if (cellText(model, row, GUEST) == guest &&
		    cellText(model, row, VCPU).toInt() == vcpu)
			return model->index(row, columnOf(model, GUEST));
	abandon(QString("the dock has no row for vCPU %1 of %2").arg(vcpu).arg(guest));
}

QComboBox *clockBox()
{
	return child<QComboBox>(dock(), "clock");
}

KPlotWidget *offsetPlot(int guest)
{
	KPlotWidget *plot = driftWindow()->findChildren<KPlotWidget *>("offset").value(guest);

	if (!plot)
		abandon(QString("the drift window has no plot %1").arg(guest));
	/* It is made as it is painted, and may be scrolled out of sight. */
	plot->grab();
	return plot;
}

/* Just above the time axis, where the marks are. */
QPoint driftPoint(qint64 time)
{
	constexpr int ABOVE_AXIS = 7;
	const KPlotWidget *plot = offsetPlot(0);

	return {plot->leftPadding() + qRound(plot->mapToWidget({double(time) / SEC, 0}).x()),
		plot->topPadding() + plot->pixRect().height() - ABOVE_AXIS};
}

QVector<Curve> driftCurves(int guest, KPlotObject::PlotType type)
{
	QVector<Curve> curves;

	for (const KPlotObject *object : offsetPlot(guest)->plotObjects()) {
		if (!object->plotTypes().testFlag(type))
			continue;
		curves.append(Curve());
		for (const KPlotPoint *point : object->points())
			curves.last() << point->position();
	}
	return curves;
}

} // namespace

QDockWidget *dock()
{
	return child<QDockWidget>(mainWindow(), "vmshark-vcpus");
}

bool viewsAreWaiting()
{
	for (const QWidget *window : shownWindows())
		for (const QLabel *label : window->findChildren<QLabel *>())
			if (label->isVisible() &&
			    (label->text() == "Analysing…" || label->text() == "Measuring…"))
				return true;
	return false;
}

QTreeView *dockTable(const QString &name)
{
	auto *table = child<QTreeView>(dock(), name);
	auto *tabs = child<QTabWidget>(dock());

	if (const int tab = tabs->indexOf(table); tab >= 0) {
		QTest::mouseClick(tabs->tabBar(), Qt::LeftButton, {},
				  tabs->tabBar()->tabRect(tab).center());
		await("the tab's figures", [] { return !viewsAreWaiting(); });
	}
	return table;
}

QStringList dockColumn(const QString &table, const QString &header)
{
	const QAbstractItemModel *model = dockTable(table)->model();
	QStringList cells;

	for (int row = 0; row < model->rowCount(); row++)
		cells << cellText(model, row, header);
	return cells;
}

void clickHeading(const QString &table, const QString &header)
{
	const QHeaderView *headings = dockTable(table)->header();
	const int column = columnOf(headings->model(), header);

	QTest::mouseClick(
		headings->viewport(), Qt::LeftButton, {},
		{headings->sectionViewportPosition(column) + headings->sectionSize(column) / 2,
		 headings->height() / 2});
}

QString vcpuFigure(const QString &guest, int vcpu, const QString &header, int role)
{
	return guestCell(guest, vcpu)
		.siblingAtColumn(columnOf(vcpuTable()->model(), header))
		.data(role)
		.toString();
}

void activateStall(int row)
{
	QTreeView *stalls = dockTable("stalls");

	doubleClickCell(stalls, stalls->model()->index(row, 0));
	settle();
}

QString rangeText()
{
	return child<QLabel>(dock(), "range")->text();
}

QString momentText()
{
	return child<QLabel>(dock(), "moment")->text();
}

QStringList vcpuRows()
{
	const QAbstractItemModel *model = vcpuTable()->model();
	QStringList rows;

	for (int row = 0; row < model->rowCount(); row++) {
		QStringList cells;

		for (const QString &header : {GUEST, VCPU, HOST_THREAD, HOST_CPUS})
			cells << cellText(model, row, header);
		rows << cells.join(" | ");
	}
	return rows;
}

bool hasWarningIcon(const QString &guest)
{
	return isDrawable(guestCell(guest, 0).data(Qt::DecorationRole).value<QIcon>());
}

void doubleClickVcpu(const QString &guest, int vcpu)
{
	doubleClickCell(vcpuTable(), guestCell(guest, vcpu));
	settle();
}

void pressEnterOnVcpu(const QString &guest, int vcpu)
{
	clickCell(vcpuTable(), guestCell(guest, vcpu));
	QTest::keyClick(vcpuTable(), Qt::Key_Return);
	settle();
}

QString warnings()
{
	const auto *label = child<QLabel>(dock(), "warnings");

	return label->isVisible() ? label->text() : QString();
}

Clock shownClock()
{
	return Clock(CLOCKS.indexOf(clockBox()->currentText()));
}

void switchClock(Clock clock)
{
	choose(clockBox(), CLOCKS[int(clock)]);
	settle();
}

void alignByHand(const QString &guest, const QString &offset, const QString &threads)
{
	expectDialog("AlignDialog", [=](QWidget *dialog) {
		choose(child<QComboBox>(dialog), guest);
		typeInto(child<QLineEdit>(dialog, "offset"), offset);
		typeInto(child<QLineEdit>(dialog, "threads"), threads);
		saveScreenshots("align");
		press(button(dialog, "OK"));
	});
	chooseMenu({"Tools", "Align by Hand…"});
}

QAbstractButton *loadPeersButton()
{
	return child<QAbstractButton>(dock(), "loadPeers");
}

QAbstractButton *driftButton()
{
	return button(dock(), "Clock drift");
}

QWidget *driftWindow()
{
	return child<QWidget>(mainWindow(), "vmshark-drift");
}

void openDriftWindow()
{
	press(driftButton());
	settle();
}

QString driftVerdict(int guest)
{
	const QLabel *label = driftWindow()->findChildren<QLabel *>("verdict").value(guest);

	return label ? QTextDocumentFragment::fromHtml(label->text()).toPlainText() : QString();
}

Range driftRange()
{
	const QRectF limits = offsetPlot(0)->dataRect();

	return {qRound64(limits.left() * SEC), qRound64(limits.right() * SEC)};
}

void zoomDriftTo(Range range)
{
	QTest::mousePress(offsetPlot(0), Qt::LeftButton, {}, driftPoint(range.from));
	QTest::mouseRelease(offsetPlot(0), Qt::LeftButton, {}, driftPoint(range.to));
	settle();
}

bool hasDriftMark(qint64 time)
{
	const QColor color = offsetPlot(0)->grab().toImage().pixelColor(driftPoint(time));

	return color.red() > 2 * (color.green() + color.blue());
}

void doubleClickDriftMark(qint64 time)
{
	QTest::mouseDClick(offsetPlot(0), Qt::LeftButton, {}, driftPoint(time));
	settle();
}

QVector<Curve> driftSamples(int guest)
{
	return driftCurves(guest, KPlotObject::Points);
}

QVector<Curve> driftLines(int guest)
{
	return driftCurves(guest, KPlotObject::Lines);
}

void toggleDriftVcpu(int vcpu)
{
	press(button(driftWindow(), QString("vCPU %1").arg(vcpu)));
}
