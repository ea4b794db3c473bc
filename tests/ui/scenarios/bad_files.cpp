// SPDX-License-Identifier: LGPL-2.1-or-later
/* Files that are no traces, are damaged, change while open, or have odd names. */
#include <QOpenGLWidget>

#include "sample.hpp"
#include "toolbox/files.hpp"

namespace {

const QString HOST = "trace.dat", OPEN = "Open Trace File", APPEND = "Append Trace File";

/* Whether a stripe crosses the top of the plot just after that time. */
bool isHatched(const QString &plot, qint64 time)
{
	constexpr int STEPS = 12, MORE_THAN_ALL_BINS = 1200;
	const QColor stripe(0xb00020);
	const qint64 step = (visibleRange().to - visibleRange().from) / MORE_THAN_ALL_BINS;

	for (int i = 0; i < STEPS * 2; i++)
		if (colorAtTop(plot, time + i * step) == stripe)
			return true;
	return false;
}

void awaitWarning(const QString &part)
{
	await("a warning about " + part, [&] { return warnings().contains(part); });
}

void reloadAsStockDoes()
{
	CheckLists({"Tools", "Manage Plotting plugins"}).toggleInAll("sched_events").apply();
}

QString markupIn(const QWidget *widget)
{
	for (const QLabel *label : widget->findChildren<QLabel *>())
		if (label->text().contains('<') && label->textFormat() != Qt::PlainText)
			return label->text();
	return {};
}

} // namespace

SCENARIO(refused_files_change_nothing)
{
	QByteArray future = contentOf(generated("wide/trace.dat"));
	const QStringList plotted = plots();
	const QSize size = mainWindow()->size();

	future[future.indexOf("tracing") + int(strlen("tracing"))] = '9';
	setMarker('A', 1);

	const QVector<std::tuple<QString, QByteArray, QString>> cases = {
		{"empty.dat", "", "empty"},
		{"<b>notes.txt", QByteArray(100, 'x'), "not a trace"},
		{"perf.data", "PERFILE2" + QByteArray(100, 0), "perf"},
		{"future.dat", future, "version"},
	};

	for (const auto &[name, content, cause] : cases) {
		writeFile(scratchPath(name), content);

		const QString said = refusalOf(OPEN, scratchPath(name));

		QVERIFY2(said.section(name + ": ", 1).contains(cause), qPrintable(said));
	}
	QVERIFY(refusalOf(APPEND, sample::path(sample::GUEST1)).contains("open already"));
	QCOMPARE(nListed(), sample::N_EVENTS);
	VERIFY_NONE(sample::timeFaults());
	QCOMPARE(vcpuRows(), sample::VCPU_ROWS);
	QCOMPARE(plots(), plotted);
	QCOMPARE(markedEvent('A').identity(), listedEvent(1).identity());
	QCOMPARE(mainWindow()->size(), size);
}

/* With no launcher, KernelShark opens whatever it is given. */
SCENARIO(stock_opens_twice_and_refuses)
{
	const Generated session("wide");
	const QString guest = "trace-vm0.dat";
	Times twice = session.trueTimes("vm0");

	for (QVector<qint64> &times : twice) {
		times += QVector<qint64>(times);
		std::sort(times.begin(), times.end());
	}
	openFile(session.path(HOST));
	appendFile(session.path(guest));
	appendFile(session.path(guest));
	VERIFY_NONE(timeFaults(guest, twice, 20));

	writeFile(scratchPath("cut.trace"), contentOf(session.path(HOST)).left(40));

	const QString said = refusalOf(APPEND, scratchPath("cut.trace"));

	QVERIFY2(said.contains("cut.trace: "), qPrintable(said));
	VERIFY_NONE(timeFaults(guest, twice, 20));
}

SCENARIO(damage_is_marked)
{
	constexpr int PAGE = 4096, LAST_CPU = 7;
	const QByteArray whole = contentOf(generated("wide/trace.dat"));
	const Times all = reportedTimes(generated("wide/trace.dat"));
	const QString path = scratchPath(HOST), plot = HOST + " cpu 7";

	/* The last CPU's pages come last. */
	writeFile(path, whole.chopped(4 * PAGE));
	openFile(path);

	Times expected = all;
	const int nKept = int(loadedTimes(HOST)[LAST_CPU].size());

	QVERIFY(nKept > 1 && nKept < all[LAST_CPU].size());
	expected[LAST_CPU].resize(nKept - 1);
	/* The mark of the gap. */
	expected[LAST_CPU] << expected[LAST_CPU].last();
	VERIFY_NONE(timeFaults(HOST, expected, 10));
	QVERIFY2(warnings().contains("trace.dat: CPU 7") &&
			 warnings().contains(QString::number(whole.size() - 4 * PAGE)),
		 qPrintable(warnings()));

	const qint64 cut = expected[LAST_CPU].last(), margin = (visibleRange().to - cut) / 3;

	QVERIFY(isHatched(plot, cut + margin));
	QVERIFY(isHatched(HOST + " cpu 0", cut + margin));
	QVERIFY(!isHatched(plot, visibleRange().from + margin));
}

SCENARIO(files_change_while_open)
{
	const Generated session("zlib");
	const QString folder = scratchCopy("zlib", "live"), host = folder + '/' + HOST;
	const QString guest = "trace-vm0.dat";

	/* Replaced by name, as trace-cmd record does it: the old file stays readable. */
	openFile(listFile({folder}));
	setMarker('A', nListed() - 1);
	moveFile(host, host + ".old");
	writeFile(host, contentOf(generated("wide/trace.dat")));
	awaitWarning(HOST + ": ");
	switchClock(Clock::RECORDED);
	QCOMPARE(nListed(), session.nEvents());
	VERIFY_NONE(session.guestTimeFaults());

	/* Written over: no row may show what the new file has at its place. */
	const int row = rowAt(guest, session.trueTimes("vm0")[0].last());
	const QString info = listedEvent(row).info;
	const int nGuestRows = int(reportedEvents(generated("instance/" + guest)).size());

	listedEvent(rowAt(guest, 0));
	writeFile(folder + '/' + guest, contentOf(generated("wide/" + guest)));
	awaitWarning(guest + ": ");
	QVERIFY(listedEvent(row).info == info || listedEvent(row).info.contains("cannot be read"));
	reloadAsStockDoes();
	QCOMPARE(nListed(), session.nEvents() - nGuestRows);
	QVERIFY(showsAllEvents());

	/* Nothing is left but the mark of a gap. */
	writeFile(host + ".old", {});
	writeFile(folder + "/trace-vm1.dat", {});
	reloadAsStockDoes();
	QCOMPARE(nListed(), 1);
	QCOMPARE(listedEvent(0).name, QString("missed_events"));
	switchClock(Clock::RAW);
	QCOMPARE(nListed(), 1);

	openFile(listFile({generated("zlib")}));
	QCOMPARE(vcpuRows(), session.vcpuRows());
	VERIFY_NONE(warnings());
}

SCENARIO(odd_names_stay_text)
{
	const Generated session("wide");
	const QString folder = scratchCopy("wide", "<b>é [*]\x1b[31m"), host = folder + '/' + HOST;
	const QByteArray whole = contentOf(host);
	const int labelsWidth = 125;
	const auto labelsWithName = [&](const QByteArray &name) {
		writeFile(host, QByteArray(whole).replace("CPU 0/KVM", name));
		openFile(listFile({folder}));

		const QImage all =
			static_cast<QOpenGLWidget *>(stockWidget("KsGLWidget"))->grabFramebuffer();

		/* In KernelShark 2.4, the plots beside the labels differ by a pixel between the two
		 * loads. */
		return all.copy(0, 0, labelsWidth, all.height());
	};
	const QImage plain = labelsWithName("<i>?\x1b???x"),
		     odd = labelsWithName("<i>\xff\x1b\t\x7f\x80x");

	QCOMPARE(odd, plain);
	QVERIFY(plotsFitCanvas());
	QVERIFY2(mainWindow()->windowHandle()->title().contains("<b>é [*]\\x1b[31m/trace.dat"),
		 qPrintable(mainWindow()->windowHandle()->title()));
	QVERIFY(search("Task", "<i>") > 0);

	const QString plot = QString("%1 task %2").arg(HOST).arg(session.hostTid("vm0", 0));
	const QString pointed = hover(plot, selectedEvent().time).join(' ');

	QVERIFY2(pointed.contains("<i>"), qPrintable(pointed));
	VERIFY_NONE(markupIn(stockWidget("KsTraceGraph")));

	CheckLists tasks({"Plots", "Tasks"});

	VERIFY_NONE(markupIn(tasks.dialog()));
}
