// SPDX-License-Identifier: LGPL-2.1-or-later
/* A table of figures as plain data, its model, and the view that all of the dock's tables use. */
#pragma once

#include <QAbstractTableModel>
#include <QSortFilterProxyModel>
#include <QTreeView>

#include <functional>

#include "text_cache.hpp"

struct Cell {
	enum Picture {
		NONE,
		STATES,
		HISTOGRAM
	};

	Cell(QString label = {}) : text(std::move(label)) {}
	Cell(QString label, qint64 value) : text(std::move(label)), sortKey(value) {}

	bool isFigure() const { return !sortKey.isNull(); }

	QString text;
	QVariant sortKey; /* null: by the text */
	QString toolTip;
	bool warns = false;
	Picture picture = NONE; /* drawn from `values` in place of the text */
	QVector<qint64> values;
};

class Row {
public:
	Row(QVector<Cell> cells = {}) : _cells(std::move(cells)) {}

	/* Made only when it is looked at: of a long table, few rows ever are. */
	explicit Row(std::function<QVector<Cell>()> make) : _make(std::move(make)) {}

	const QVector<Cell> &cells() const;

private:
	mutable std::function<QVector<Cell>()> _make;
	mutable QVector<Cell> _cells;
};

struct Table {
	QStringList headings;
	QVector<Row> rows;
};

class TableModel : public QAbstractTableModel {
	Q_OBJECT

public:
	static constexpr int SortRole = Qt::UserRole;

	/* With the same columns, the selection and the scroll position stay. */
	void setTable(Table table);
	const Cell &cell(const QModelIndex &index) const
	{
		return _table.rows[index.row()].cells()[index.column()];
	}

	int rowCount(const QModelIndex &parent = {}) const override;
	int columnCount(const QModelIndex &parent = {}) const override;
	QVariant data(const QModelIndex &index, int role) const override;
	QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
	Table _table;
	QIcon _warning{":/vmshark/warning.svg"};
};

class TableView : public QTreeView {
	Q_OBJECT

public:
	explicit TableView(const char *name);

	void setTable(Table table);
	const Cell &cell(const QModelIndex &index) const
	{
		return _model.cell(_sorted.mapToSource(index));
	}

	QStaticText laidOut(const QString &text) const { return _texts.laidOut(text, font()); }
	void forgetTexts() { _texts.clear(); }

	/* That shows every row. */
	int wholeHeight() const;

Q_SIGNALS:
	/* The row's place in the table, however it is sorted. */
	void rowActivated(int row);

protected:
	void keyPressEvent(QKeyEvent *event) override;

private:
	/* The selected rows, or with none all, as tab-separated text under the headings. */
	void copyRows() const;
	void fitColumns(const QStringList &headings, bool mayShrink);

	TableModel _model;
	QSortFilterProxyModel _sorted;
	QVector<int> _widths;
	mutable TextCache _texts;
};
