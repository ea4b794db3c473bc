// SPDX-License-Identifier: LGPL-2.1-or-later
/* File > Export. What the files hold is tested through the command, in tests/out. */
#include "sample.hpp"

namespace {

/* Returns what the window answers. An option is the name of a radio button. */
QString exportAs(const QString &name, const QStringList &options)
{
	QString answer;

	expectDialog("QDialog", [&](QWidget *dialog) {
		for (const QString &option : options)
			child<QRadioButton>(dialog, option)->click();
		press(button(dialog, "Export…"));
	});
	expectFileDialog(scratchPath(name));
	expectDialog("QMessageBox", [&](QWidget *box) {
		answer = static_cast<QMessageBox *>(box)->text();
		press(button(box, "OK"));
	});
	chooseMenu({"File", "Export…"});
	return answer;
}

/* From the first row's start to the last one's end. */
QVector<qint64> spanOfRows(const QString &name)
{
	const QByteArrayList lines = contentOf(scratchPath(name)).trimmed().split('\n');
	const QByteArrayList header = lines.first().split(',');

	return {lines.value(1).split(',').value(int(header.indexOf("start_ns"))).toLongLong(),
		lines.last().split(',').value(int(header.indexOf("end_ns"))).toLongLong()};
}

} // namespace

SCENARIO(export_for_others)
{
	const QVector<qint64> hostSpan = {45348453965, 53642032978};

	QVERIFY(exportAs("all", {}).endsWith("to " + scratchPath("all.json") + '.'));

	const QJsonObject root =
		QJsonDocument::fromJson(contentOf(scratchPath("all.json"))).object();

	QCOMPARE(root["to"].toDouble(), double(hostSpan[1]));
	QVERIFY(root["traceEvents"].toArray().size() > sample::N_GUEST1_EVENTS);

	zoomTo({46000000000, 47000000000});
	exportAs("visible", {"csv"});
	QCOMPARE(spanOfRows("visible.csv"),
		 (QVector<qint64>{visibleRange().from, visibleRange().to}));

	setMarker('A', rowAt(sample::HOST, 46600000000));
	setMarker('B', rowAt(sample::HOST, 46200000000));
	exportAs("marked", {"csv"});
	QCOMPARE(spanOfRows("marked.csv"),
		 (QVector<qint64>{markedEvent('B').time, markedEvent('A').time}));
	exportAs("whole", {"csv", "whole"});
	QCOMPARE(spanOfRows("whole.csv"), hostSpan);

	QCOMPARE(exportAs("notes.txt", {}), "Nothing was written: " + scratchPath("notes.txt") +
						    ": the name must end in .json or .csv");
}
