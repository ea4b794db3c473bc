// SPDX-License-Identifier: LGPL-2.1-or-later
#include "list.hpp"

#include <QTest>

#include "graph.hpp"
#include "input.hpp"
#include "plugin/kshark.h"

namespace {

QWidget *viewer()
{
	return stockWidget("KsTraceViewer");
}

QTableView *table()
{
	static auto *found = child<QTableView>(viewer());

	return found;
}

/* The list rounds times to microseconds, so they are taken from the entry. */
const kshark_entry *entryAt(int row)
{
	return loadedEntry(cellText(table()->model(), row, "#").toInt());
}

void activateMarker(char marker)
{
	press(button(mainWindow(), QString("Marker ") + marker));
	settle();
}

} // namespace

int nListed()
{
	return table()->model()->rowCount();
}

Event listedEvent(int row)
{
	const auto cell = [row](const char *header) {
		return cellText(table()->model(), row, header);
	};
	const kshark_entry *entry = entryAt(row);

	return {fileOf(entry->stream_id),
		cell("CPU").toInt(),
		cell("PID").toInt(),
		entry->ts,
		cell("Task"),
		cell("Event").section('/', -1),
		cell("Info").simplified()};
}

Events listedEvents()
{
	Events events;

	for (int row = 0, n = nListed(); row < n; row++)
		events << listedEvent(row);
	return events;
}

int search(const QString &column, const QString &text)
{
	auto *field = child<QLineEdit>(viewer());
	const QRegularExpression position(R"(\d+ / (\d+))");

	choose(childWhere<QComboBox>(viewer(), "choice of " + column,
				     [&](QComboBox *box) { return box->findText(column) >= 0; }),
	       column);
	typeInto(field, text);
	QTest::keyClick(field, Qt::Key_Return);
	settle();
	for (const QLabel *label : viewer()->findChildren<QLabel *>())
		if (const auto match = position.match(label->text()); match.hasMatch())
			return match.captured(1).toInt();
	return 0;
}

Event selectedEvent()
{
	const QModelIndexList rows = table()->selectionModel()->selectedRows();

	if (rows.isEmpty())
		abandon("no row is selected");
	return listedEvent(rows.first().row());
}

int rowAt(const QString &file, qint64 time)
{
	const int stream = streamOf(file);

	for (int row = 0, n = nListed(); row < n; row++)
		if (const kshark_entry *entry = entryAt(row);
		    entry->stream_id == stream && entry->ts >= time)
			return row;
	abandon(QString("%1 lists nothing from %2 on").arg(file).arg(time));
}

void setMarker(char marker, int row)
{
	activateMarker(marker);
	clickCell(table(), table()->model()->index(row, 0));
	settle();
}

/* Switching to a marker selects its row. */
Event markedEvent(char marker)
{
	activateMarker(marker == 'A' ? 'B' : 'A');
	activateMarker(marker);
	return selectedEvent();
}
