// SPDX-License-Identifier: LGPL-2.1-or-later
#include "table.hpp"

#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>

#include <numeric>
#include <utility>

#include "../colors.hpp"
#include "copying.hpp"

namespace {

constexpr int PICTURE_CHARACTERS = 12, MAX_COLUMN_CHARACTERS = 30, MEASURED_ROWS = 32;
constexpr int MARGIN = 3, FIGURE_GAP = 8;

/* It paints all of a cell itself: the style's way takes longer than a frame for a full table. */
class CellDelegate : public QStyledItemDelegate {
public:
	using QStyledItemDelegate::QStyledItemDelegate;

	void paint(QPainter *painter, const QStyleOptionViewItem &option,
		   const QModelIndex &index) const override
	{
		const Cell &cell = static_cast<TableView *>(parent())->cell(index);
		const bool selected = option.state & QStyle::State_Selected;
		QRect area = option.rect.adjusted(MARGIN, 0, -MARGIN, 0);

		if (selected)
			painter->fillRect(option.rect, option.palette.highlight());
		if (cell.warns) {
			index.data(Qt::DecorationRole)
				.value<QIcon>()
				.paint(painter, area, Qt::AlignLeft);
			area.setLeft(area.left() + area.height() + MARGIN);
		}
		painter->setPen(option.palette.color(selected ? QPalette::HighlightedText
							      : QPalette::Text));
		if (cell.picture == Cell::STATES)
			paintStates(painter, area.adjusted(0, 2, 0, -2), cell.values,
				    option.palette);
		else if (cell.picture == Cell::HISTOGRAM)
			paintHistogram(painter, area.adjusted(0, 2, 0, -2), cell.values);
		else
			paintText(painter, area, cell);
	}

	QSize sizeHint(const QStyleOptionViewItem &option, const QModelIndex &index) const override
	{
		return {QStyledItemDelegate::sizeHint(option, index).width() + FIGURE_GAP,
			option.fontMetrics.height() + 1};
	}

private:
	void paintText(QPainter *painter, const QRect &area, const Cell &cell) const
	{
		const auto *view = static_cast<TableView *>(parent());
		const QStaticText text = view->laidOut(cell.text);
		const int room = area.width() - int(text.size().width());

		if (room < 0)
			painter->drawText(area, Qt::TextSingleLine,
					  view->fontMetrics().elidedText(cell.text, Qt::ElideRight,
									 area.width()));
		else
			painter->drawStaticText(
				area.left() +
					(cell.isFigure() ? std::max(room - FIGURE_GAP, 0) : 0),
				area.top(), text);
	}

	static void paintStates(QPainter *painter, QRectF area, const QVector<qint64> &ns,
				const QPalette &palette)
	{
		const double scale =
			area.width() / std::max(std::accumulate(ns.begin(), ns.end(), 0.0), 1.0);

		for (const vm_state state : STACKED_STATES) {
			area.setWidth(double(ns[state]) * scale);
			painter->fillRect(area, stateColor(state, palette));
			area.moveLeft(area.right());
		}
	}

	static void paintHistogram(QPainter *painter, const QRectF &area,
				   const QVector<qint64> &counts)
	{
		const double most = double(
			std::max<qint64>(*std::max_element(counts.begin(), counts.end()), 1));
		const double width = area.width() / counts.size();

		for (int i = 0; i < counts.size(); i++) {
			const double height =
				counts[i] ? std::max(1.0, area.height() * double(counts[i]) / most)
					  : 0;

			painter->fillRect(QRectF(area.left() + i * width, area.bottom() - height,
						 width - 1, height),
					  QColor(0x56b4e9));
		}
	}
};

} // namespace

const QVector<Cell> &Row::cells() const
{
	if (_make)
		_cells = std::exchange(_make, nullptr)();
	return _cells;
}

void TableModel::setTable(Table table)
{
	const int before = rowCount(), after = int(table.rows.size());

	if (table.headings != _table.headings) {
		beginResetModel();
		_table = std::move(table);
		endResetModel();
		return;
	}
	if (after < before)
		beginRemoveRows({}, after, before - 1);
	else if (after > before)
		beginInsertRows({}, before, after - 1);
	_table = std::move(table);
	if (after < before)
		endRemoveRows();
	else if (after > before)
		endInsertRows();
	if (before && after)
		Q_EMIT dataChanged(index(0, 0), index(after - 1, columnCount() - 1));
}

int TableModel::rowCount(const QModelIndex &parent) const
{
	return parent.isValid() ? 0 : int(_table.rows.size());
}

int TableModel::columnCount(const QModelIndex &parent) const
{
	return parent.isValid() ? 0 : int(_table.headings.size());
}

QVariant TableModel::data(const QModelIndex &index, int role) const
{
	if (!index.isValid())
		return {};

	const Cell &content = cell(index);
	const QString &tip = content.toolTip.isEmpty() ? content.text : content.toolTip;

	switch (role) {
	case Qt::DisplayRole:
		return content.picture ? QString() : content.text;
	case Qt::AccessibleTextRole:
		return content.text;
	case SortRole:
		return content.isFigure() ? content.sortKey : content.text;
	case Qt::ToolTipRole:
		return tip.isEmpty() ? QVariant() : plainToolTip(tip);
	case Qt::TextAlignmentRole:
		return int(Qt::AlignVCenter |
			   (content.isFigure() ? Qt::AlignRight : Qt::AlignLeft));
	case Qt::DecorationRole:
		return content.warns ? _warning : QVariant();
	default:
		return {};
	}
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const
{
	if (orientation != Qt::Horizontal)
		return {};
	if (role == Qt::TextAlignmentRole && rowCount() && !cell(index(0, section)).picture)
		return data(index(0, section), role);
	return role == Qt::DisplayRole ? _table.headings.value(section) : QVariant();
}

TableView::TableView(const char *name)
{
	auto *copy = new QAction("Copy", this);

	setObjectName(name);
	_sorted.setSourceModel(&_model);
	_sorted.setSortRole(TableModel::SortRole);
	setModel(&_sorted);
	setItemDelegate(new CellDelegate(this));
	setRootIsDecorated(false);
	setEditTriggers(NoEditTriggers);
	setUniformRowHeights(true);
	setAllColumnsShowFocus(true);
	setSelectionMode(ExtendedSelection);
	header()->setMinimumSectionSize(1);
	sortByColumn(-1, Qt::AscendingOrder);
	setSortingEnabled(true);

	addAction(copy);
	setContextMenuPolicy(Qt::ActionsContextMenu);
	connect(copy, &QAction::triggered, this, &TableView::copyRows);
	connect(this, &QTreeView::activated, this, [this](const QModelIndex &index) {
		Q_EMIT rowActivated(_sorted.mapToSource(index).row());
	});
}

void TableView::setTable(Table table)
{
	const QStringList headings = table.headings;
	const bool sameColumns = _model.columnCount() == headings.size();

	_model.setTable(std::move(table));
	fitColumns(headings, !sameColumns);
}

/*
 * Columns only grow, so that they neither jump as the figures change nor undo the user's widths.
 * The last one takes what is left.
 */
void TableView::fitColumns(const QStringList &headings, bool mayShrink)
{
	const int character = fontMetrics().horizontalAdvance('0');

	if (mayShrink)
		_widths = QVector<int>(headings.size());
	for (int column = 0; column < headings.size(); column++) {
		int width = int(laidOut(headings[column]).size().width()) + character;

		for (int row = 0; row < std::min(_model.rowCount(), MEASURED_ROWS); row++) {
			const Cell &content = _model.cell(_model.index(row, column));

			if (content.picture || column == headings.size() - 1)
				width = std::max(width, PICTURE_CHARACTERS * character);
			else
				width = std::max(width, int(laidOut(content.text).size().width()) +
								content.isFigure() * FIGURE_GAP +
								content.warns * 3 * character);
		}
		width = std::min(width, MAX_COLUMN_CHARACTERS * character) + 2 * MARGIN + 2;
		if (width > _widths[column])
			setColumnWidth(column, _widths[column] = width);
	}
}

int TableView::wholeHeight() const
{
	const bool scrolls =
		std::accumulate(_widths.begin(), _widths.end(), 2 * frameWidth()) > width();

	return header()->sizeHint().height() + _model.rowCount() * sizeHintForRow(0) +
	       2 * frameWidth() + (scrolls ? horizontalScrollBar()->sizeHint().height() : 0);
}

void TableView::keyPressEvent(QKeyEvent *event)
{
	if (event->matches(QKeySequence::Copy))
		copyRows();
	else
		QTreeView::keyPressEvent(event);
}

void TableView::copyRows() const
{
	QStringList lines, cells;

	for (int column = 0; column < _sorted.columnCount(); column++)
		cells << _sorted.headerData(column, Qt::Horizontal).toString();
	lines << cells.join('\t');
	for (int row = 0; row < _sorted.rowCount(); row++) {
		if (selectionModel()->hasSelection() && !selectionModel()->isRowSelected(row, {}))
			continue;
		cells.clear();
		for (int column = 0; column < _sorted.columnCount(); column++)
			cells << asCopied(cell(_sorted.index(row, column)).text);
		lines << cells.join('\t');
	}
	QApplication::clipboard()->setText(lines.join('\n') + '\n');
}
