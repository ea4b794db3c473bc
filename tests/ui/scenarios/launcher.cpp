// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the window shows after "vmshark PATH". */
#include "sample.hpp"

SCENARIO(first_view)
{
	QCOMPARE(nListed(), sample::N_EVENTS);
	VERIFY_NONE(sample::timeFaults());
	QVERIFY(showsAllEvents());
	QVERIFY(plotsFitCanvas());
	QCOMPARE(plots(), QStringList({"trace.dat cpu 1", "trace.dat cpu 2"}) + sample::combos());
	QVERIFY(mainWindow()->windowTitle().contains(SAMPLE_DIR));

	QVERIFY(dock()->isVisible());
	QCOMPARE(vcpuRows(), sample::VCPU_ROWS);
	VERIFY_NONE(warnings());
	QVERIFY(!hasWarningIcon("guest1"));
	QVERIFY(!loadPeersButton()->isVisible());

	const QString tip = vcpuFigure("guest1", 1, "Top culprit", Qt::ToolTipRole);

	QVERIFY2(QTextDocumentFragment::fromHtml(tip).toPlainText().contains("<idle>"),
		 "a task's name was taken for markup");

	for (const QIcon &icon :
	     {dock()->windowIcon(), driftButton()->icon(), driftWindow()->windowIcon(),
	      menuAction({"Tools", "vCPUs"})->icon(), menuAction({"Tools", "Clock drift"})->icon()})
		QVERIFY(isDrawable(icon));

	chooseMenu({"Tools", "vCPUs"});
	QVERIFY(!dock()->isVisible());
	chooseMenu({"Tools", "vCPUs"});
	QVERIFY(dock()->isVisible());
}

SCENARIO(activating_a_row_adds_its_plot)
{
	const Generated session("wide");
	QStringList expected = plots();

	QCOMPARE(vcpuRows(), session.vcpuRows());
	QCOMPARE(comboPlots(), QStringList({session.combo("vm0", 0), session.combo("vm0", 1),
					    session.combo("vm1", 0), session.combo("vm1", 1)}));

	doubleClickVcpu("vm1", 3);
	QCOMPARE(plots(), expected << session.combo("vm1", 3));
	pressEnterOnVcpu("vm0", 2);
	QCOMPARE(plots(), expected << session.combo("vm0", 2));
	doubleClickVcpu("vm0", 0);
	QCOMPARE(plots(), expected);
}

SCENARIO(scaled_and_nested_guests)
{
	const Generated session("scaled-nested");

	QCOMPARE(nListed(), session.nEvents());
	VERIFY_NONE(session.guestTimeFaults());
	/* The generator gives the guest that is also a host no KVM events. Nothing else is amiss.
	 */
	QVERIFY2(warnings().startsWith("trace-vm0.dat: KVM's entries") &&
			 !warnings().contains('\n'),
		 qPrintable(warnings()));
}

static QStringList offeredSessions;

BEFORE_SCENARIO(folder_with_two_sessions)
{
	expectDialog("QInputDialog", [](QWidget *dialog) {
		/* Its hidden combo box has a list too. */
		auto *choices = dialog->findChild<QListView *>({}, Qt::FindDirectChildrenOnly);

		offeredSessions = static_cast<QInputDialog *>(dialog)->comboBoxItems();
		/* The second, as the first is what not asking would give. */
		clickCell(choices, choices->model()->index(1, 0));
		press(button(dialog, "OK"));
	});
}

SCENARIO(folder_with_two_sessions)
{
	QCOMPARE(offeredSessions.size(), 2);

	const bool choseSample = offeredSessions[1].contains("guest1");

	QVERIFY(offeredSessions[choseSample].contains("guest2"));
	QVERIFY(offeredSessions[!choseSample].contains("vm0"));
	QCOMPARE(nListed(), choseSample ? sample::N_EVENTS : Generated("wide").nEvents());
	QCOMPARE(vcpuRows(), choseSample ? sample::VCPU_ROWS : Generated("wide").vcpuRows());
}

SCENARIO(recorded_apart)
{
	constexpr qint64 TOLERANCE = 500;
	const Generated session("unsynced");

	VERIFY_NONE(timeFaults("trace-vm0.dat", session.trueTimes("vm0"), TOLERANCE));
	QCOMPARE(vcpuRows(), session.vcpuRows());
	QCOMPARE(comboPlots(), QStringList({session.combo("vm0", 0), session.combo("vm0", 1)}));
	QVERIFY(!hasWarningIcon("vm0"));
	openDriftWindow();
	QVERIFY2(driftVerdict(0).contains("found from the events"), qPrintable(driftVerdict(0)));
}

/* The guest is of another recording than the host. */
SCENARIO(unsynced_guest)
{
	const QString guest = "trace-vm0.dat", path = generated("stranger/" + guest);

	QCOMPARE(nListed(), reportedEvents(generated("unsynced/trace.dat")).size() +
				    reportedEvents(path).size());
	VERIFY_NONE(timeFaults(guest, reportedTimes(path), 0));
	QVERIFY2(warnings().contains(guest + ": no sync data"), qPrintable(warnings()));
	QVERIFY(hasWarningIcon("vm0"));

	doubleClickVcpu("vm0", 0);
	QCOMPARE(comboPlots(), QStringList());
	openDriftWindow();
	QVERIFY2(driftVerdict(0).contains("Not aligned"), qPrintable(driftVerdict(0)));
}
