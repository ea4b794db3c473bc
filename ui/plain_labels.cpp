// SPDX-License-Identifier: LGPL-2.1-or-later
#include "plain_labels.hpp"

#include <QApplication>
#include <QLabel>

#include "stock.hpp"

namespace {

bool liesInStockPart(const QWidget *widget)
{
	for (; widget && !widget->inherits("KsMainWindow"); widget = widget->parentWidget()) {
		if (Stock::isStock(widget))
			return true;
		if (widget->isWindow())
			break;
	}
	return false;
}

void makePlain(QLabel *label)
{
	if (label && label->textFormat() == Qt::AutoText && liesInStockPart(label))
		label->setTextFormat(Qt::PlainText);
}

class NewLabels : public QObject {
public:
	using QObject::QObject;

private:
	bool eventFilter(QObject *receiver, QEvent *event) override
	{
		if (event->type() == QEvent::Polish || event->type() == QEvent::Show)
			makePlain(qobject_cast<QLabel *>(receiver));
		return false;
	}
};

} // namespace

void keepStockLabelsPlain(QMainWindow *window)
{
	for (QLabel *label : window->findChildren<QLabel *>())
		makePlain(label);
	qApp->installEventFilter(new NewLabels(window));
}
