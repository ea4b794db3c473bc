// SPDX-License-Identifier: LGPL-2.1-or-later
/* Too many streams, too little memory, and loads that take long. */
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>

#include "plugin/kshark.h"
#include "scenario.hpp"
#include "toolbox/files.hpp"

namespace {

const QString OPEN = "Open Trace File";

void capAddresses(qint64 room)
{
	const qint64 pages = contentOf("/proc/self/statm").split(' ').first().toLongLong();
	const rlimit limit = {rlim_t(pages * sysconf(_SC_PAGESIZE) + room), RLIM_INFINITY};

	if (setrlimit(RLIMIT_AS, &limit))
		abandon("cannot cap memory");
}

/* Rows that lie this near to an edge could be on either side. */
bool isClearOf(const Times &times, qint64 edge, qint64 tolerance)
{
	for (const QVector<qint64> &ofCpu : times)
		if (const auto next =
			    std::lower_bound(ofCpu.begin(), ofCpu.end(), edge - tolerance);
		    next != ofCpu.end() && *next <= edge + tolerance)
			return false;
	return true;
}

struct Slice {
	Range asked, shown;
	int nRows;
	Times guestTimes;
	QStringList steal; /* by vCPU */
};

QString seconds(qint64 time)
{
	return QString("%1.%2").arg(time / SEC).arg(time % SEC, 9, 10, QChar('0'));
}

Slice openSlice(const QString &folder, Range range)
{
	openFile(listFile({"--from=" + seconds(range.from), "--to=" + seconds(range.to), folder}));
	return {range,
		{qMax(range.from, visibleRange().from), qMin(range.to, visibleRange().to)},
		nListed(),
		loadedTimes("trace-vm0.dat"),
		{vcpuFigure("vm0", 0, "Steal"), vcpuFigure("vm0", 1, "Steal")}};
}

void verifyTimes(const Slice &slice, const Times &truth)
{
	constexpr qint64 TOLERANCE = 20;
	const auto isNear = [](qint64 a, qint64 b) { return qAbs(a - b) <= TOLERANCE; };

	QVERIFY(isClearOf(truth, slice.asked.from, TOLERANCE) &&
		isClearOf(truth, slice.asked.to, TOLERANCE));
	for (const int cpu : truth.keys()) {
		const QVector<qint64> all = truth[cpu], got = slice.guestTimes[cpu];

		QVERIFY(std::equal(got.begin(), got.end(),
				   std::lower_bound(all.begin(), all.end(), slice.asked.from),
				   std::upper_bound(all.begin(), all.end(), slice.asked.to),
				   isNear));
	}
}

void verifySteal(const Slice &slice, const QVector<Interval> &truth)
{
	constexpr double ROUNDING = 0.051;
	const Range range = slice.shown;
	qint64 stolen[2] = {};

	for (const Interval &each : truth)
		if (each.state == "preempted" || each.state == "waiting")
			stolen[each.vcpu] +=
				qMax(0LL, qMin(each.end, range.to) - qMax(each.start, range.from));
	for (const int vcpu : {0, 1}) {
		const double percent = 100.0 * double(stolen[vcpu]) / double(range.to - range.from);

		QVERIFY2(percent > 0 &&
				 qAbs(slice.steal[vcpu].chopped(1).toDouble() - percent) < ROUNDING,
			 qPrintable(QString("%1, not %2").arg(slice.steal[vcpu]).arg(percent)));
	}
}

std::atomic_bool isHeld;
kshark_plugin_load_func stockInitializer;

/* Through an event handler, as a slow plugin would. */
void holdNextLoad()
{
	kshark_dpi *plugin = kshark_find_plugin_by_name(kshark_current()->plugins, "sched_events")
				     ->process_interface;

	isHeld = true;
	stockInitializer = std::exchange(plugin->init, [](kshark_data_stream *stream) {
		kshark_register_event_handler(stream, kshark_find_event_id(stream, "kvm/kvm_exit"),
					      [](kshark_data_stream *, void *, kshark_entry *) {
						      while (isHeld)
							      QThread::msleep(1);
					      });
		return stockInitializer(stream);
	});
}

} // namespace

SCENARIO(too_many_streams)
{
	const QString folder = generated("many-guests");
	const QString said = refusalOf(OPEN, listFile({folder}));

	QVERIFY2(said.contains("129 streams") && said.contains("holds 128"), qPrintable(said));
	openFile(listFile({"--guest=vm127", folder}));
	QCOMPARE(kshark_current()->n_streams, 2);
}

SCENARIO(slices_under_a_memory_cap)
{
	/* What the window takes for itself, and half of what the session's rows would. */
	const qint64 room = (130 + 16 * QThread::idealThreadCount() + 80) * qint64(1000 * 1000);
	const Generated session("large");
	const int nBefore = nListed();

	capAddresses(room);

	const QString said = refusalOf(OPEN, listFile({generated("large")}));
	const auto match =
		QRegularExpression(
			R"(too large for memory.* --from (\d+)\.(\d+) --to (\d+)\.(\d+))")
			.match(said);
	const auto time = [&](int at) {
		return match.captured(at).toLongLong() * SEC + match.captured(at + 1).toLongLong();
	};

	QVERIFY2(match.hasMatch(), qPrintable(said));
	QCOMPARE(nListed(), nBefore);

	const Slice suggested = openSlice(generated("large"), {time(1), time(3)});
	/* So short that the states at its edges, which come from events outside it, tell. */
	const qint64 later = 2 * suggested.asked.to - suggested.asked.from;
	const Slice brief = openSlice(generated("large"), {later, later + 5 * MSEC});

	/* The truth takes memory too. */
	capAddresses(room * 100);

	const Times times = session.trueTimes("vm0");
	const QVector<Interval> states = session.intervals();

	QVERIFY(suggested.nRows > session.nEvents() / 10);
	for (const Slice &slice : {suggested, brief}) {
		verifyTimes(slice, times);
		verifySteal(slice, states);
	}
}

SCENARIO(loads_show_progress)
{
	const QRegularExpression reading(R"(Reading host: (\d+)%)");
	QStringList titles;
	QString seen;
	QTimer look;

	holdNextLoad();
	QObject::connect(&look, &QTimer::timeout, [&] {
		QWidget *load = shownWindow("KsWidgetsLib::KsProgressBar");

		if (!load)
			return;

		const auto match = reading.match(child<QLabel>(load)->text());

		if (!isHeld || !match.hasMatch())
			return;
		if (child<QProgressBar>(load, "vmshark-progress")->text() ==
		    match.captured(1) + '%')
			seen = match.captured();
		load->grab().save(scratchPath("progress.png"));
		isHeld = false;
		look.stop();
	});
	look.start(1);
	openFile(listFile({generated("wide")}));
	QVERIFY(!seen.isEmpty());

	const QString title = mainWindow()->windowTitle();

	QObject::connect(mainWindow(), &QWidget::windowTitleChanged, &look,
			 [&](const QString &text) { titles << text; });
	switchClock(Clock::RAW);
	QVERIFY2(titles.contains("Kernel Shark (Reading vm1: 100%)"),
		 qPrintable(titles.join("; ")));
	QCOMPARE(mainWindow()->windowTitle(), title);
}
