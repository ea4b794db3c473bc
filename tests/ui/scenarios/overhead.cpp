// SPDX-License-Identifier: LGPL-2.1-or-later
/* The dock on the host of tests/overhead/dock_data.py: its columns of tracing, and its odd names.
 */
#include "scenario.hpp"

namespace {

const QString GUEST = R"(=<b>vm</b>\x09\x1b)", THREAD = R"(@<u>cpu\x07-500)", HOG = "\"<i>hog-600";

QAbstractButton *overheadButton()
{
	return child<QAbstractButton>(dock(), "overhead");
}

void chooseCalibration(const QString &path)
{
	expectFileDialog(path);
	press(overheadButton());
	settle();
}

/* An event costs 10 µs: 51 in 10 ms, then two in each 100 µs of handling, and one in each 20. */
void verifyShares()
{
	QCOMPARE(dockColumn("vcpus", "Tracing"), QStringList("5.1%"));
	QCOMPARE(dockColumn("exits", "Reason"), QStringList({"EXTERNAL_INTERRUPT", "MSR_WRITE"}));
	QCOMPARE(dockColumn("exits", "Tracing"), QStringList({"20.0%", "50.0%"}));
}

QString copied(const QString &table)
{
	QTest::keyClick(dockTable(table), Qt::Key_C, Qt::ControlModifier);
	return QApplication::clipboard()->text();
}

QString rendered(const QString &toolTip)
{
	return QTextDocumentFragment::fromHtml(toolTip).toPlainText();
}

} // namespace

SCENARIO(overhead_in_the_dock)
{
	const QString vcpus = copied("vcpus"), exits = copied("exits");
	const QStringList steal = dockColumn("vcpus", "Steal"),
			  totals = dockColumn("exits", "Total");

	QVERIFY(!(vcpus + exits).contains("Tracing"));
	writeFile(scratchPath("<b>.json"), "{}");
	chooseCalibration(scratchPath("<b>.json"));
	QVERIFY2(warnings().contains("<b>.json: not a file that vmshark calibrate wrote"),
		 qPrintable(warnings()));
	QVERIFY(!overheadButton()->isChecked());

	chooseCalibration(generated("odd-names/costs.json"));
	QVERIFY(!warnings().contains(".json"));
	verifyShares();
	QCOMPARE(dockColumn("vcpus", "Steal"), steal);
	QCOMPARE(dockColumn("exits", "Total"), totals);
	saveScreenshots("overhead");

	/* The second while the first is still being worked out. */
	child<QComboBox>(dock(), "grouping")->setCurrentIndex(3);
	child<QComboBox>(dock(), "grouping")->setCurrentIndex(1);
	verifyShares();
	QCOMPARE(dockColumn("exits", "vCPU"), QStringList({"0", "0"}));
	choose(child<QComboBox>(dock(), "grouping"), "by reason");

	press(overheadButton());
	QCOMPARE(copied("vcpus") + copied("exits"), vcpus + exits);
}

SCENARIO(overhead_from_the_launcher)
{
	QVERIFY(overheadButton()->isChecked());
	verifyShares();

	/* Three events in the first 120 µs, and the one exit between them. */
	setMarker('A', rowAt("trace.dat", 1000 * MSEC));
	setMarker('B', rowAt("trace.dat", 1000 * MSEC + 120 * USEC));
	QCOMPARE(dockColumn("vcpus", "Tracing"), QStringList("25.0%"));
	QCOMPARE(dockColumn("exits", "Tracing"), QStringList("50.0%"));
}

SCENARIO(dock_names_stay_text)
{
	QCOMPARE(dockColumn("vcpus", "Guest"), QStringList(GUEST));
	QCOMPARE(dockColumn("vcpus", "Host thread"), QStringList(THREAD));
	QCOMPARE(rendered(vcpuFigure(GUEST, 0, "Guest", Qt::ToolTipRole)), GUEST);
	QVERIFY(rendered(vcpuFigure(GUEST, 0, "Top culprit", Qt::ToolTipRole)).contains(HOG));

	for (const char *table : {"vcpus", "stalls", "exits", "culprits", "victims"}) {
		const QStringList lines = copied(table).split('\n', Qt::SkipEmptyParts);

		QVERIFY2(lines.size() > 1, table);
		for (const QString &line : lines.mid(1)) {
			QCOMPARE(line.count('\t'), lines[0].count('\t'));
			QVERIFY2(line.split('\t').contains('\'' + GUEST), qPrintable(line));
			QVERIFY2(!line.contains(QRegularExpression("(^|\t)[-=+@\"]")),
				 qPrintable(line));
		}
	}

	auto *moment = child<QLabel>(dock(), "moment");

	setMarker('A', rowAt("trace.dat", 1000 * MSEC + 250 * USEC));
	QCOMPARE(moment->textFormat(), Qt::PlainText);
	QVERIFY2(momentText().startsWith(GUEST) && momentText().contains(HOG),
		 qPrintable(momentText()));
	QCOMPARE(rendered(moment->toolTip()), momentText());
	moment->setSelection(0, int(momentText().size()));
	QTest::keyClick(moment, Qt::Key_C, Qt::ControlModifier);
	QCOMPARE(QApplication::clipboard()->text(), '\'' + momentText());
}
