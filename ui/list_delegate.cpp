// SPDX-License-Identifier: LGPL-2.1-or-later
#include "list_delegate.hpp"

#include <QPainter>

#include <algorithm>

namespace {

bool isOrdinary(const QStyleOptionViewItem &option, const QModelIndex &index)
{
	return option.widget && option.direction == Qt::LeftToRight &&
	       (option.state & QStyle::State_Enabled) &&
	       !(option.state &
		 (QStyle::State_Selected | QStyle::State_HasFocus | QStyle::State_Editing)) &&
	       !index.data(Qt::ForegroundRole).isValid();
}

bool isPrintableAscii(const QString &text)
{
	return std::all_of(text.begin(), text.end(),
			   [](QChar c) { return c.unicode() >= ' ' && c.unicode() <= '~'; });
}

} // namespace

bool ListDelegate::paintIfPlain(QPainter *painter, const QStyleOptionViewItem &option,
				const QModelIndex &index) const
{
	const QString text = index.data().toString();
	const int margin = option.widget->style()->pixelMetric(QStyle::PM_FocusFrameHMargin,
							       nullptr, option.widget) +
			   1;
	const QRect area = option.rect.adjusted(margin, 0, -margin, 0);

	if (!isPrintableAscii(text))
		return false;

	const QStaticText line = _texts.laidOut(text, option.font);

	if (line.size().width() > area.width() || line.size().height() > area.height())
		return false;

	const QRect place = QStyle::alignedRect(option.direction, option.displayAlignment,
						{area.width(), int(line.size().height())}, area);

	drawBackground(painter, option, index);
	painter->save();
	painter->setFont(option.font);
	painter->setPen(option.palette.color(
		option.state & QStyle::State_Active ? QPalette::Active : QPalette::Inactive,
		QPalette::Text));
	painter->drawStaticText(place.topLeft(), line);
	painter->restore();
	return true;
}

void ListDelegate::paint(QPainter *painter, const QStyleOptionViewItem &option,
			 const QModelIndex &index) const
{
	if (!isOrdinary(option, index) || !paintIfPlain(painter, option, index))
		_stock->paint(painter, option, index);
}
