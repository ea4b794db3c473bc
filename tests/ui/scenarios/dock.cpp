// SPDX-License-Identifier: LGPL-2.1-or-later
/* The dock's figures and the graph's shading, against the generator's truth. */
#include "scenario.hpp"

namespace {

const QStringList STOLEN = {"preempted", "waiting"};

const Generated &session()
{
	static const Generated crowded("crowded");

	return crowded;
}

/* Figures have three digits. */
bool showsDuration(const QString &text, qint64 expected)
{
	const QMap<QString, qint64> units = {{"ns", 1}, {"µs", USEC}, {"ms", MSEC}, {"s", SEC}};
	const double shown =
		text.section(' ', 0, 0).toDouble() * double(units[text.section(' ', 1, 1)]);

	return qAbs(shown - double(expected)) <= 0.005 * double(expected);
}

void verifyFigures(Range range)
{
	constexpr double ROUNDING = 0.051;

	QVERIFY2(showsDuration(rangeText(), range.to - range.from), qPrintable(rangeText()));
	for (const QJsonValue &each : session().vcpus()) {
		const QString guest = each["guest"].toString();
		const int vcpu = each["vcpu"].toInt();
		const double percent = 100.0 *
				       double(session().timeIn(STOLEN, guest, vcpu, range)) /
				       double(range.to - range.from);
		const QString shown = vcpuFigure(guest, vcpu, "Steal");

		QVERIFY2(qAbs(shown.chopped(1).toDouble() - percent) < ROUNDING,
			 qPrintable(QString("%1, not %2").arg(shown).arg(percent)));
	}
}

/* In tenths of what is shown. */
Range part(int from, int to)
{
	const Range all = visibleRange();

	return {all.from + (all.to - all.from) * from / 10,
		all.from + (all.to - all.from) * to / 10};
}

/* In the middle of the recording, where all is known, and with a guest task running. */
Interval longestIn(const QString &state)
{
	const Range middle = part(2, 8);
	Interval longest = {};

	for (const Interval &each : session().intervals())
		if (each.state == state && each.start > middle.from && each.end < middle.to &&
		    each.length() > longest.length() &&
		    session().guestPid(each.guest, each.vcpu, each.start))
			longest = each;
	if (!longest.length())
		abandon("no vCPU was " + state);
	return longest;
}

/* From the exit before `inside` to the entry after it. */
Range stretchAround(const Interval &inside)
{
	Range stretch = {0, INT64_MAX};

	for (const Interval &each : session().intervals()) {
		if (each.guest != inside.guest || each.vcpu != inside.vcpu || each.state != "guest")
			continue;
		if (each.end <= inside.start)
			stretch.from = qMax(stretch.from, each.end);
		else
			stretch.to = qMin(stretch.to, each.start);
	}
	return stretch;
}

void activateStallFrom(qint64 time)
{
	const int row =
		dockColumn("stalls", "From")
			.indexOf(QString::asprintf("%lld.%06lld", time / SEC, time % SEC / USEC));

	if (row < 0)
		abandon(QString("no stall is listed from %1").arg(time));
	activateStall(row);
}

QString guestPlot(const Interval &interval, const char *kind, int id)
{
	return QString("trace-%1.dat %2 %3").arg(interval.guest, kind).arg(id);
}

} // namespace

SCENARIO(figures_follow_zoom)
{
	for (const int from : {1, 4}) {
		const QStringList before = dockColumn("vcpus", "Steal");

		zoomTo(part(from, 7));
		verifyFigures(visibleRange());
		QVERIFY(dockColumn("vcpus", "Steal") != before);
	}

	/* KernelShark pans, and does not return, for as long as the button is down. */
	QAbstractButton *right = button(mainWindow(), ">");
	const qint64 start = visibleRange().from;
	QTimer release;

	QObject::connect(&release, &QTimer::timeout, right, &QAbstractButton::released);
	release.start(1);
	Q_EMIT right->pressed();
	release.stop();
	settle();
	QVERIFY(visibleRange().from > start);
	verifyFigures(visibleRange());
}

SCENARIO(figures_follow_markers)
{
	/* B before A. */
	const int a = rowAt("trace.dat", part(3, 6).to), b = rowAt("trace.dat", part(3, 6).from);

	setMarker('A', a);
	QVERIFY(rangeText().endsWith("in view"));
	setMarker('B', b);
	QVERIFY(rangeText().endsWith("between the markers"));
	verifyFigures({listedEvent(b).time, listedEvent(a).time});

	press(button(dock(), "Show all"));
	settle();
	QVERIFY(rangeText().endsWith("in view"));
}

SCENARIO(stall_is_shown)
{
	const Interval preempted = longestIn("preempted");
	const Range stall = stretchAround(preempted);
	const int pid = session().guestPid(preempted.guest, preempted.vcpu, preempted.start);
	const qint64 length = stall.to - stall.from;
	const QStringList listed = dockColumn("stalls", "From");

	activateStallFrom(stall.from);
	VERIFY_NONE(rangeFaults({stall.from - length / 2, stall.to + length / 2}, length / 50));
	verifyFigures(stall);
	QVERIFY2(dockColumn("stalls", "From") == listed,
		 "the list must stay, to go on to the next");

	const QStringList plotted = plots();
	const int at = plotted.indexOf(guestPlot(preempted, "task", pid));

	QVERIFY2(at >= 0, qPrintable(plotted.join(", ")));
	QCOMPARE(plotted.mid(at + 1, 2),
		 QStringList({session().combo(preempted.guest, preempted.vcpu),
			      QString("trace.dat task %1").arg(preempted.holder)}));
	QCOMPARE(markedEvent('A').time, stall.from);
	QCOMPARE(markedEvent('A').name, "kvm_exit");
	QCOMPARE(markedEvent('B').time, stall.to);
	QCOMPARE(markedEvent('B').name, "kvm_entry");
}

SCENARIO(marker_tells_the_chain)
{
	const Interval running = longestIn("guest");
	const QString chain =
		QString("host CPU %1 > %2 > %3")
			.arg(running.hostCpu)
			.arg(session().task("host", session().hostTid(running.guest, running.vcpu)),
			     session().task(running.guest,
					    session().guestPid(running.guest, running.vcpu,
							       running.start)));

	setMarker('A', rowAt("trace.dat", running.start));
	QVERIFY2(momentText().contains(chain), qPrintable(momentText() + " lacks " + chain));
}

SCENARIO(shading)
{
	const Interval preempted = longestIn("preempted"), running = longestIn("guest");
	const int pid = session().guestPid(preempted.guest, preempted.vcpu, preempted.start);
	const auto middle = [](const Interval &each) { return each.start + each.length() / 2; };

	zoomAround(middle(running), running.length());
	QCOMPARE(colorAtTop(guestPlot(running, "cpu", running.vcpu), middle(running)),
		 QColor(Qt::white));

	press(button(dock(), "Show all"));
	settle();
	activateStallFrom(stretchAround(preempted).from);
	for (const QString &plot :
	     {guestPlot(preempted, "cpu", preempted.vcpu), guestPlot(preempted, "task", pid)}) {
		const QColor color = colorAtTop(plot, middle(preempted));

		QVERIFY2(color.red() > color.blue() + 50, qPrintable(plot + " is " + color.name()));
	}
}

SCENARIO(tabs)
{
	QMap<QString, int> expected, shown;

	for (const QJsonValue &vcpu : session().vcpus()) {
		const QJsonObject counts = vcpu["exits_by_reason"].toObject();

		for (const QString &reason : counts.keys())
			expected[vcpu["guest"].toString() + ' ' + reason.toLower()] +=
				counts[reason].toInt();
	}

	const QStringList guests = dockColumn("exits", "Guest"),
			  reasons = dockColumn("exits", "Reason"),
			  counts = dockColumn("exits", "Count");

	saveScreenshots("exits");
	for (int row = 0; row < guests.size(); row++)
		shown[guests[row] + ' ' + reasons[row].toLower()] = counts[row].toInt();
	QCOMPARE(shown, expected);

	const Interval preempted = longestIn("preempted");
	const QString victim =
		session().task(preempted.guest, session().guestPid(preempted.guest, preempted.vcpu,
								   preempted.start));

	choose(child<QComboBox>(dock(), "grouping"), "guest task");
	QVERIFY(dockColumn("exits", "Guest task").contains(victim));

	activateStallFrom(stretchAround(preempted).from);
	QVERIFY(dockColumn("victims", "Guest task").contains(victim));

	const QStringList times = dockColumn("culprits", "Time");

	QVERIFY2(std::any_of(times.begin(), times.end(),
			     [&](const QString &time) {
				     return showsDuration(time, preempted.length());
			     }),
		 qPrintable(times.join(", ")));
}

SCENARIO(sorting_and_copying)
{
	QTreeView *exits = dockTable("exits");
	QVector<int> counts;

	clickHeading("exits", "Count");
	for (const QString &count : dockColumn("exits", "Count"))
		counts << count.toInt();
	QVERIFY2(counts.last() >= 100 && counts.first() < 100,
		 "by their text, these would sort otherwise");
	QVERIFY(std::is_sorted(counts.begin(), counts.end()));

	clickCell(exits, exits->model()->index(0, 0));
	QTest::keyClick(exits, Qt::Key_Down);
	QTest::keyClick(exits, Qt::Key_C, Qt::ControlModifier);

	const QStringList lines = QApplication::clipboard()->text().split('\n', Qt::SkipEmptyParts);

	QCOMPARE(lines.size(), 2);
	QCOMPARE(lines[0].section('\t', 2, 2), "Count");
	QCOMPARE(lines[1].section('\t', 2, 2).toInt(), counts[1]);
}

/* As when the desktop's theme changes under the open windows. */
SCENARIO(dark_palette)
{
	const auto isDark = [](QWidget *widget) {
		return widget->grab().toImage().pixelColor(widget->width() - 1, 0).lightness() <
		       100;
	};

	openDriftWindow();
	QVERIFY(!isDark(child<QWidget>(driftWindow(), "offset")));
	QApplication::setPalette(QPalette(QColor(0x31363b)));
	settle();
	QVERIFY(isDark(child<QWidget>(dock(), "lanes")));
	QVERIFY(isDark(child<QWidget>(driftWindow(), "offset")));
}
