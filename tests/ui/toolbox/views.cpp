// SPDX-License-Identifier: LGPL-2.1-or-later
#include "views.hpp"

#include <KPlotObject>
#include <KPlotPoint>
#include <KPlotWidget>
#include <QTest>

#include "input.hpp"

namespace {

const QString GUEST = "Guest", VCPU = "vCPU", HOST_THREAD = "Host thread", HOST_CPUS = "Host CPUs";
const QString HOST_CLOCK = "recorded", RAW_CLOCK = "raw";

QTreeView *vcpuTable()
{
	return child<QTreeView>(dock());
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

QVector<Curve> driftCurves(int guest, KPlotObject::PlotType type)
{
	const KPlotWidget *plot = driftWindow()->findChildren<KPlotWidget *>().value(guest);
	QVector<Curve> curves;

	if (!plot)
		abandon(QString("the drift window has no plot %1").arg(guest));
	for (const KPlotObject *object : plot->plotObjects()) {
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
	const QChar zeroWidthSpace(0x200b);
	const auto *label = child<QLabel>(dock(), "warnings");

	return label->isVisible() ? label->text().remove(zeroWidthSpace) : QString();
}

Clock shownClock()
{
	return clockBox()->currentText() == RAW_CLOCK ? Clock::RAW : Clock::HOST;
}

void switchClock(Clock clock)
{
	choose(clockBox(), clock == Clock::RAW ? RAW_CLOCK : HOST_CLOCK);
	settle();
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
