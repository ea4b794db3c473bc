// SPDX-License-Identifier: LGPL-2.1-or-later
/* Files opened as in stock KernelShark: -i and -a, File > Open and Append. */
#include "sample.hpp"

using namespace sample;

namespace {

void verifyWholeSample()
{
	QCOMPARE(nListed(), N_EVENTS);
	VERIFY_NONE(sample::timeFaults());
	QCOMPARE(vcpuRows(), VCPU_ROWS);
	QCOMPARE(comboPlots(), combos());
	VERIFY_NONE(warnings());
	QVERIFY(!loadPeersButton()->isVisible());
}

void loadPeers()
{
	press(loadPeersButton());
	settle();
}

void verifyClockCase(const QString &name)
{
	for (const QString role : {"host", "guest"})
		VERIFY_NONE(::timeFaults(name + '-' + role + ".dat", caseTimes(name, role), 0));
	QVERIFY(showsAllEvents());
}

} // namespace

SCENARIO(host_and_guest_on_the_command_line)
{
	QCOMPARE(nListed(), N_HOST_EVENTS + N_GUEST1_EVENTS);
	VERIFY_NONE(sample::timeFaults(Clock::HOST, {HOST, GUEST1}));
	/* The guest that is not loaded is known from the host's events. */
	QCOMPARE(vcpuRows().mid(0, 2), VCPU_ROWS.mid(0, 2));
	QCOMPARE(dockColumn("vcpus", "Host thread").mid(2),
		 QStringList({"CPU 0/KVM-217", "CPU 1/KVM-218"}));
	QCOMPARE(comboPlots(), combos().mid(0, 2));
	QVERIFY(loadPeersButton()->text().contains("1 peer"));
	loadPeers();
	verifyWholeSample();
}

SCENARIO(guest_before_host)
{
	verifyClockCase("host-offset");
	openFile(generated("clock-cases/tsc-host-only-guest.dat"));
	appendFile(generated("clock-cases/tsc-host-only-host.dat"));
	verifyClockCase("tsc-host-only");
}

SCENARIO(open_and_append)
{
	QCOMPARE(vcpuRows(), QStringList());
	openFile(path(HOST));
	QCOMPARE(nListed(), N_HOST_EVENTS);
	QVERIFY(loadPeersButton()->text().contains("2 peers"));
	appendFile(path(GUEST1));
	appendFile(path(GUEST2));
	verifyWholeSample();

	/* Nothing of the first recording may outlive it. */
	const Generated other("wide");

	openFile(other.path("trace.dat"));
	loadPeers();
	QCOMPARE(nListed(), other.nEvents());
	VERIFY_NONE(other.guestTimeFaults());
	QCOMPARE(vcpuRows(), other.vcpuRows());
}

SCENARIO(open_zlib_file)
{
	const Generated session("zlib");

	openFile(session.path("trace.dat"));
	loadPeers();
	QCOMPARE(nListed(), session.nEvents());
	VERIFY_NONE(session.guestTimeFaults());
	QCOMPARE(vcpuRows(), session.vcpuRows());
	QVERIFY(comboPlots().contains(session.combo("vm0", 0)));
}

SCENARIO(append_what_is_no_trace)
{
	const QString junk = scratchPath("junk.dat");
	const QStringList plotted = plots();
	const QSize size = mainWindow()->size();

	writeFile(junk, "These are notes, and long enough to be mistaken for a header.\n");
	appendRefusedFile(junk);
	QVERIFY2(warnings().contains("junk.dat: this is text, not a trace-cmd recording"),
		 qPrintable(warnings()));
	QCOMPARE(nListed(), N_EVENTS);
	VERIFY_NONE(sample::timeFaults());
	QCOMPARE(vcpuRows(), VCPU_ROWS);
	QCOMPARE(plots(), plotted);

	switchClock(Clock::RAW);
	VERIFY_NONE(sample::timeFaults(Clock::RAW));
	QCOMPARE(mainWindow()->size(), size);
}
