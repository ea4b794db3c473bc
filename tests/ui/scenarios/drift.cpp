// SPDX-License-Identifier: LGPL-2.1-or-later
/* The window "Clock drift". */
#include "scenario.hpp"

namespace {

/* In the units of the axes: seconds on the host's clock, and microseconds. */
constexpr double TIME_TOLERANCE = 1e-6, OFFSET_TOLERANCE = 0.003;

/* The constant that is taken off is the plot's own choice: `firstShown` tells it. */
QVector<Curve> expectedSamples(const QString &path, double firstShown)
{
	const QVector<QVector<ClockSample>> vcpus = dumpedSamples(path);
	QVector<Curve> curves;

	for (const QVector<ClockSample> &samples : vcpus) {
		curves.append(Curve());
		for (const ClockSample &each : samples)
			curves.last() << QPointF(double(each.guestTime + each.offset) / SEC,
						 double(each.offset - vcpus[0][0].offset) / USEC +
							 firstShown);
	}
	return curves;
}

double offsetAt(const Curve &samples, double time)
{
	const auto after = std::find_if(samples.begin() + 1, samples.end() - 1,
					[=](QPointF point) { return point.x() >= time; });
	const QLineF segment(after[-1], *after);

	return segment.pointAt((time - segment.x1()) / segment.dx()).y();
}

void verifyPoints(const Curve &shown, const Curve &samples)
{
	QCOMPARE(shown.size(), samples.size());
	for (int i = 0; i < shown.size(); i++) {
		QVERIFY(qAbs(shown[i].x() - samples[i].x()) < TIME_TOLERANCE);
		QVERIFY(qAbs(shown[i].y() - samples[i].y()) < OFFSET_TOLERANCE);
	}
}

void verifyLine(const Curve &line, const Curve &samples)
{
	QVERIFY(line.size() > samples.size() / 2);
	for (const QPointF &point : line)
		QVERIFY(qAbs(point.y() - offsetAt(samples, point.x())) < OFFSET_TOLERANCE);
}

/* As the window now has it: the first event that lies well inside a time outside the guest. */
Event misplacedEvent(const Generated &session)
{
	const QVector<Interval> intervals = session.intervals();

	for (const Event &event : listedEvents().mid(nListed() / 2))
		for (const Interval &each : intervals)
			if (event.file == "trace-vm0.dat" && each.guest == "vm0" &&
			    each.vcpu == event.cpu && each.state != "guest" &&
			    event.time > each.start + USEC && event.time < each.end - USEC)
				return event;
	abandon("no event is misplaced");
}

} // namespace

SCENARIO(drift_window_opens)
{
	QVERIFY(!driftWindow()->isVisible());
	chooseMenu({"Tools", "Clock drift"});
	QVERIFY(driftWindow()->isVisible());
	driftWindow()->close();
	openDriftWindow();
	QVERIFY(driftWindow()->isVisible());
	QVERIFY(!driftSamples(0).isEmpty());
}

SCENARIO(drift_points)
{
	const Generated session("wide");

	openDriftWindow();
	for (const int guest : {0, 1}) {
		const QVector<Curve> expected =
			expectedSamples(session.path(QString("trace-vm%1.dat").arg(guest)),
					driftSamples(guest).value(0).value(0).y());

		QVERIFY2(expected[0].first().y() * expected[0].last().y() < 0,
			 "the middle is not at 0");
		QCOMPARE(driftSamples(guest).size(), expected.size());
		/* The vCPUs share one clock, whose line must fit the samples of each. */
		QCOMPARE(driftLines(guest).size(), 1);
		for (int vcpu = 0; vcpu < expected.size(); vcpu++) {
			verifyPoints(driftSamples(guest)[vcpu], expected[vcpu]);
			verifyLine(driftLines(guest).first(), expected[vcpu]);
		}
	}

	const QVector<Curve> all = driftSamples(0);

	toggleDriftVcpu(0);
	QCOMPARE(driftSamples(0), all.mid(1));
	toggleDriftVcpu(0);
	QCOMPARE(driftSamples(0), all);

	/* Nothing is applied on the raw clock, and the open window must say so. */
	switchClock(Clock::RAW);
	QCOMPARE(driftLines(0).value(0), Curve());
	QCOMPARE(driftSamples(0).value(0).size(), all[0].size());
}

SCENARIO(drift_zoom_is_linked)
{
	const Range all = visibleRange();
	const qint64 tenth = (all.to - all.from) / 10;
	const Range inner = {all.from + 3 * tenth, all.from + 4 * tenth};

	openDriftWindow();
	zoomTo({all.from + 2 * tenth, all.from + 6 * tenth});
	VERIFY_NONE(rangeFaults(driftRange(), USEC));
	zoomDriftTo(inner);
	VERIFY_NONE(rangeFaults(inner, tenth / 50));
	VERIFY_NONE(rangeFaults(driftRange(), USEC));
	press(button(driftWindow(), "Show all"));
	settle();
	QVERIFY(showsAllEvents());
}

SCENARIO(drift_marks)
{
	const Generated session("biased");

	switchClock(Clock::RECORDED);
	openDriftWindow();

	const Event event = misplacedEvent(session);

	QVERIFY2(driftVerdict(0).contains("where their vCPU was not running"),
		 qPrintable(driftVerdict(0)));
	zoomAround(event.time, 20 * USEC);
	QVERIFY(hasDriftMark(event.time));
	doubleClickDriftMark(event.time);
	QCOMPARE(markedEvent('A').file, event.file);
	QCOMPARE(markedEvent('A').time, event.time);

	switchClock(Clock::HOST);
	QVERIFY2(driftVerdict(0).contains("refined clock agrees with all"),
		 qPrintable(driftVerdict(0)));
	QVERIFY(!hasDriftMark(event.time));
}

SCENARIO(drift_saves)
{
	const Generated session("wide");

	openDriftWindow();
	for (const char *name : {"drift.png", "drift.svg", "drift.csv"}) {
		expectFileDialog(scratchPath(name));
		press(button(driftWindow(), "Save…"));
		settle();
	}
	QVERIFY(QImage(scratchPath("drift.png")).width() > driftWindow()->width() / 2);

	const QByteArray svg = contentOf(scratchPath("drift.svg")),
			 csv = contentOf(scratchPath("drift.csv"));

	QVERIFY(svg.contains("Drift (ppm)") && svg.contains("<polyline"));
	for (const ClockSample &each : dumpedSamples(session.path("trace-vm1.dat")).value(2))
		QVERIFY(csv.contains(QString("\nvm1,sample,2,%1,%2,")
					     .arg(each.guestTime + each.offset)
					     .arg(each.offset)
					     .toLatin1()));
	QVERIFY(csv.contains("\nvm1,sample,2,") && csv.contains("\nvm1,band,"));
}
