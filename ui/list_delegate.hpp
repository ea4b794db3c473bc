// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Paints the ordinary cells of KernelShark's list, to the same pixels as its own delegate, which
 * lays out each text twice at every paint. That one still does all else.
 */
#pragma once

#include <QAbstractItemView>
#include <QItemDelegate>

#include "dock/text_cache.hpp"

class ListDelegate : public QItemDelegate {
public:
	explicit ListDelegate(QAbstractItemView *list)
		: QItemDelegate(list), _stock(list->itemDelegate())
	{
		connect(list->model(), &QAbstractItemModel::modelReset, this,
			[this] { _texts.clear(); });
	}

	void paint(QPainter *painter, const QStyleOptionViewItem &option,
		   const QModelIndex &index) const override;
	QWidget *createEditor(QWidget *parent, const QStyleOptionViewItem &option,
			      const QModelIndex &index) const override
	{
		return _stock->createEditor(parent, option, index);
	}
	void setEditorData(QWidget *editor, const QModelIndex &index) const override
	{
		_stock->setEditorData(editor, index);
	}

private:
	/* False, with nothing painted, unless the text is one line that fits. */
	bool paintIfPlain(QPainter *painter, const QStyleOptionViewItem &option,
			  const QModelIndex &index) const;

	const QAbstractItemDelegate *_stock;
	mutable TextCache _texts;
};
