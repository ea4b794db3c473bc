// SPDX-License-Identifier: LGPL-2.1-or-later
/* KernelShark's saved sessions. A restore runs in a new process, after the matching export. */
#include "sample.hpp"

namespace {

constexpr Range SAVED_RANGE = {46 * SEC, 47 * SEC};
constexpr qint64 MARKED_TIME = 46500 * MSEC;

/* Not the plots that the window opens with, which a restore could get right by chance. */
QStringList savedPlots()
{
	return QStringList({"trace.dat cpu 3"}) + sample::combos();
}

void exportSample(Clock clock)
{
	switchClock(clock);
	CheckLists({"Plots", "CPUs"}).tickOnly(streamOf(sample::HOST), "CPU 3").apply();
	QCOMPARE(plots(), savedPlots());
	zoomTo(SAVED_RANGE);
	setMarker('A', rowAt(sample::HOST, MARKED_TIME));
	exportSession(scratchPath("session.json"));
}

void verifyRestoredSample(Clock clock)
{
	constexpr qint64 DRAG_TOLERANCE = 100 * MSEC;

	QVERIFY(dock()->isVisible());
	QCOMPARE(vcpuRows(), sample::VCPU_ROWS);
	VERIFY_NONE(warnings());
	QCOMPARE(shownClock(), clock);
	QCOMPARE(nListed(), sample::N_EVENTS);
	VERIFY_NONE(sample::timeFaults(clock));
	QCOMPARE(plots(), savedPlots());
	VERIFY_NONE(rangeFaults(SAVED_RANGE, DRAG_TOLERANCE));
	QCOMPARE(markedEvent('A').time, listedEvent(rowAt(sample::HOST, MARKED_TIME)).time);

	const Clock other = clock == Clock::RAW ? Clock::HOST : Clock::RAW;

	switchClock(other);
	VERIFY_NONE(sample::timeFaults(other));
}

void verifyImport(const Generated &session, const QString &hostBuffer)
{
	const QString saved = scratchPath("session.json");
	const QStringList plotted = plots();

	QVERIFY(plotted.contains(session.combo("vm0", 0, hostBuffer)));
	exportSession(saved);
	openFile(sample::path(sample::GUEST1));
	QCOMPARE(nListed(), sample::N_GUEST1_EVENTS);
	importSession(saved);
	QCOMPARE(nListed(), session.nEvents());
	VERIFY_NONE(session.guestTimeFaults());
	QCOMPARE(vcpuRows(), session.vcpuRows());
	QCOMPARE(plots(), plotted);
	VERIFY_NONE(warnings());
}

} // namespace

SCENARIO(export_session)
{
	exportSample(Clock::HOST);
}

SCENARIO(restore_session)
{
	verifyRestoredSample(Clock::HOST);
}

SCENARIO(export_raw_session)
{
	exportSample(Clock::RAW);
}

SCENARIO(restore_raw_session)
{
	verifyRestoredSample(Clock::RAW);
}

SCENARIO(import_zlib_session)
{
	verifyImport(Generated("zlib"), "trace.dat");
}

SCENARIO(import_instance_session)
{
	verifyImport(Generated("instance"), "trace.dat:virt");
}
