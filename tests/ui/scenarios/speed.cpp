// SPDX-License-Identifier: LGPL-2.1-or-later
/* Painting that is left out to save time. */
#include "scenario.hpp"

namespace {

struct PaintCounter : QObject {
	int n = 0;

	bool eventFilter(QObject *, QEvent *event) override
	{
		n += event->type() == QEvent::Paint;
		return false;
	}
};

} // namespace

SCENARIO(search_paces_its_progress)
{
	auto *bar = child<QProgressBar>(stockWidget("KsTraceViewer"));
	QSet<int> values;
	PaintCounter paints;
	QElapsedTimer timer;

	bar->installEventFilter(&paints);
	QObject::connect(bar, &QProgressBar::valueChanged, &paints,
			 [&](int value) { values << value; });
	timer.start();
	QVERIFY(search("Info", "EXIT_HLT") > 0);
	QVERIFY2(values.size() > 100, "the search showed no progress");
	QVERIFY(paints.n <= 5 + timer.elapsed() / 150);
	await("the tool bar to be painted again",
	      [&] { return bar->parentWidget()->updatesEnabled(); });
}

/* The samples lie on one level, but for some that are 0.3 µs above or below it. */
SCENARIO(crowd_of_samples_keeps_its_outliers)
{
	QMap<int, int> marksByLevel;

	openDriftWindow();
	for (const Curve &vcpu : driftSamples(0))
		for (const QPointF &mark : vcpu)
			marksByLevel[qRound(mark.y() * 1000)]++;
	QCOMPARE(marksByLevel.size(), 3);
	QCOMPARE(marksByLevel.lastKey() - marksByLevel.firstKey(), 600);
	/* Of about 40 on each side, a few cover each other. */
	QVERIFY(marksByLevel.first() > 20 && marksByLevel.last() > 20);
	QVERIFY(marksByLevel.values().at(1) > 100 && marksByLevel.values().at(1) < 200);
}
