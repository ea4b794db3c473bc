// SPDX-License-Identifier: LGPL-2.1-or-later
/* The window "Clock drift". */
#include "scenario.hpp"

namespace {

/* In the units of the axes: seconds on the host's clock, and microseconds. */
constexpr double TIME_TOLERANCE = 1e-6, OFFSET_TOLERANCE = 0.003;

QVector<Curve> expectedSamples(const QString &path)
{
	const QVector<QVector<ClockSample>> vcpus = dumpedSamples(path);
	QVector<Curve> curves;

	for (const QVector<ClockSample> &samples : vcpus) {
		curves.append(Curve());
		for (const ClockSample &each : samples)
			curves.last() << QPointF(double(each.guestTime + each.offset) / SEC,
						 double(each.offset - vcpus[0][0].offset) / USEC);
	}
	return curves;
}

double offsetAt(const Curve &samples, double time)
{
	const auto *after = std::find_if(samples.begin() + 1, samples.end() - 1,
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

} // namespace

SCENARIO(drift_window_opens)
{
	QVERIFY(!driftWindow()->isVisible());
	chooseMenu({"Tools", "Clock drift"});
	QVERIFY(driftWindow()->isVisible());
	driftWindow()->close();
	press(driftButton());
	settle();
	QVERIFY(driftWindow()->isVisible());
	QVERIFY(!driftSamples(0).isEmpty());
}

SCENARIO(drift_points)
{
	const Generated session("wide");

	press(driftButton());
	settle();
	for (const int guest : {0, 1}) {
		const QVector<Curve> expected =
			expectedSamples(session.path(QString("trace-vm%1.dat").arg(guest)));

		QCOMPARE(driftSamples(guest).size(), expected.size());
		QCOMPARE(driftLines(guest).size(), expected.size());
		for (int vcpu = 0; vcpu < expected.size(); vcpu++) {
			verifyPoints(driftSamples(guest)[vcpu], expected[vcpu]);
			verifyLine(driftLines(guest)[vcpu], expected[vcpu]);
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
