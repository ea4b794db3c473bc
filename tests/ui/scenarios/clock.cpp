// SPDX-License-Identifier: LGPL-2.1-or-later
/* The dock's switch between the host's clock and each machine's own. */
#include "sample.hpp"

SCENARIO(clock_switch)
{
	const QStringList plotted = plots();

	for (const Clock clock : {Clock::RAW, Clock::HOST}) {
		switchClock(clock);
		QCOMPARE(shownClock(), clock);
		QCOMPARE(nListed(), sample::N_EVENTS);
		VERIFY_NONE(sample::timeFaults(clock));
		QVERIFY(showsAllEvents());
		QCOMPARE(plots(), plotted);
		QCOMPARE(vcpuRows(), sample::VCPU_ROWS);
	}
}

SCENARIO(clock_switch_keeps_zoom_and_markers)
{
	zoomTo({46 * SEC, 47 * SEC});
	setMarker('A', rowAt(sample::GUEST1, 46300 * MSEC));
	setMarker('B', rowAt(sample::HOST, 46600 * MSEC));

	const Event a = markedEvent('A'), b = markedEvent('B');
	const Range zoomed = visibleRange();

	/* First, since reading a marker scrolls to it. */
	for (const Clock clock : {Clock::RAW, Clock::HOST}) {
		switchClock(clock);
		VERIFY_NONE(rangeFaults(zoomed, MSEC));
	}
	for (const Clock clock : {Clock::RAW, Clock::HOST}) {
		const qint64 lag = clock == Clock::RAW ? sample::lag(a.file) : 0;

		switchClock(clock);
		QCOMPARE(markedEvent('A').identity(), a.identity());
		QVERIFY(qAbs(markedEvent('A').time + lag - a.time) <= 1);
		QCOMPARE(markedEvent('B').identity(), b.identity());
		QCOMPARE(markedEvent('B').time, b.time);
	}
}

/* Only guest2 has events in these ranges, and it moves by 22 s. */
SCENARIO(clock_switch_leaves_no_empty_view)
{
	switchClock(Clock::RAW);
	zoomTo({21 * SEC, 24 * SEC});
	switchClock(Clock::HOST);
	QVERIFY2(nEventsInView(), "the view lies before all events");

	zoomTo({43500 * MSEC, 45 * SEC});
	switchClock(Clock::RAW);
	QVERIFY2(nEventsInView(), "the view lies in a gap between the machines");
}

SCENARIO(doubt_badge)
{
	QVERIFY(!hasWarningIcon("vm0"));
	switchClock(Clock::RECORDED);
	QVERIFY(hasWarningIcon("vm0"));
	QVERIFY(vcpuFigure("vm0", 0, "Guest", Qt::ToolTipRole).contains("vCPU was not running"));
	switchClock(Clock::HOST);
	QVERIFY(!hasWarningIcon("vm0"));
}

namespace {

const QString BIASED_GUEST = "trace-vm0.dat";

/* A millisecond off, and with the two threads swapped: nothing that vmshark would find itself. */
qint64 wrongOffset(const Generated &session)
{
	return dumpedSamples(session.path(BIASED_GUEST))[0][0].offset + MSEC;
}

void verifyAlignedByHand(const Generated &session)
{
	VERIFY_NONE(timeFaults(BIASED_GUEST, session.storedTimes("vm0", wrongOffset(session)), 0));
	QCOMPARE(dockColumn("vcpus", "Host thread"),
		 QStringList({session.task("host", session.hostTid("vm0", 1)),
			      session.task("host", session.hostTid("vm0", 0))}));
	QVERIFY(hasWarningIcon("vm0"));
	QVERIFY(vcpuFigure("vm0", 0, "Guest", Qt::ToolTipRole).contains("given by hand"));
}

} // namespace

SCENARIO(align_by_hand)
{
	constexpr qint64 REFINED_TOLERANCE = 500;
	const Generated session("biased");

	alignByHand("vm0", QString::number(wrongOffset(session)),
		    QString("%1,%2").arg(session.hostTid("vm0", 1)).arg(session.hostTid("vm0", 0)));
	verifyAlignedByHand(session);
	exportSession(scratchPath("session.json"));

	alignByHand("vm0", "", "");
	VERIFY_NONE(timeFaults(BIASED_GUEST, session.trueTimes("vm0"), REFINED_TOLERANCE));
	QCOMPARE(vcpuRows(), session.vcpuRows());
	QVERIFY(!hasWarningIcon("vm0"));
}

SCENARIO(restore_aligned_by_hand)
{
	verifyAlignedByHand(Generated("biased"));
}

SCENARIO(save_aligned_copies)
{
	constexpr qint64 TOLERANCE = 20;
	const QString folder = scratchPath("copies");
	const auto save = [&] {
		QString answer;

		expectFileDialog(folder);
		expectDialog("QMessageBox", [&](QWidget *box) {
			answer = static_cast<QMessageBox *>(box)->text();
			press(button(box, "OK"));
		});
		chooseMenu({"File", "Save Aligned Copies…"});
		return answer;
	};

	QVERIFY(QDir().mkdir(folder));
	QCOMPARE(save(), "Wrote 2 files to " + folder + '.');
	/* In the original, trace-cmd shows the guest 20 us away from where the window has it. */
	VERIFY_NONE(
		timeFaults(BIASED_GUEST, reportedTimes(folder + '/' + BIASED_GUEST), TOLERANCE));
	QVERIFY(save().startsWith("Nothing was written"));
}
