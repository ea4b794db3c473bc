// SPDX-License-Identifier: LGPL-2.1-or-later
/* Painting that is left out to save time. */
#include <QResizeEvent>
#include <QSignalSpy>

#include "plugin/kshark.h"
#include "scenario.hpp"

namespace {

constexpr int AFTERMATH_MS = 300;

struct PaintCounter : QObject {
	int n = 0;

	bool eventFilter(QObject *, QEvent *event) override
	{
		n += event->type() == QEvent::Paint;
		return false;
	}
};

struct GrowthWatch : QObject {
	bool hasWidened = false;

	bool eventFilter(QObject *, QEvent *event) override
	{
		if (event->type() == QEvent::Resize) {
			const auto *resize = static_cast<QResizeEvent *>(event);

			hasWidened |= resize->size().width() > resize->oldSize().width();
		}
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

SCENARIO(graph_is_painted_once)
{
	QWidget *canvas = stockWidget("KsGLWidget");
	const int nPlots = int(plots().size());
	const Event first = listedEvent(0);

	settle();

	const QSignalSpy frames(canvas, SIGNAL(frameSwapped()));

	canvas->update();
	await("a frame", [&] { return !frames.isEmpty(); });
	QTest::qWait(AFTERMATH_MS);
	QCOMPARE(frames.size(), 1);

	GrowthWatch growth;

	canvas->installEventFilter(&growth);
	/* The first frame says that work is in progress. */
	QVERIFY(QMetaObject::invokeMethod(stockWidget("KsTraceViewer"), "addTaskPlot",
					  Q_ARG(int, loadedEntry(0)->stream_id),
					  Q_ARG(int, first.pid)));
	QTest::qWait(AFTERMATH_MS);
	/*
	 * KernelShark 2.4 takes back the room of a scroll bar that showed for a moment. That moves
	 * the range once more, and the dock follows in a frame of its own.
	 */
	QVERIFY2(frames.size() <= 3 + growth.hasWidened,
		 qPrintable(QString::number(frames.size())));
	QCOMPARE(plots().size(), nPlots + 1);
	QVERIFY(plotsFitCanvas());
}

/* With a marked row, a selected one, and texts that are cut short. */
SCENARIO(list_looks_as_stock_paints_it)
{
	auto *list = child<QTableView>(stockWidget("KsTraceViewer"));
	QAbstractItemDelegate *ours = list->itemDelegate();
	auto *stock = childWhere<QItemDelegate>(list->parent(), "delegate of its own",
						[=](QObject *each) { return each != ours; });

	setMarker('A', 1);
	setMarker('B', 3);
	list->setColumnWidth(columnOf(list->model(), "Event"), 150);
	for (const int row : {0, nListed() / 2}) {
		list->verticalScrollBar()->setValue(row);
		list->setItemDelegate(stock);

		const QImage expected = list->viewport()->grab().toImage();

		list->setItemDelegate(ours);
		QCOMPARE(list->viewport()->grab().toImage(), expected);
	}

	const QModelIndex cell = list->model()->index(0, columnOf(list->model(), "Info"));

	list->edit(cell);
	QCOMPARE(child<QTextEdit>(list)->toPlainText(), cell.data().toString());
}
