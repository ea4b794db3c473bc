// SPDX-License-Identifier: LGPL-2.1-or-later
#include "input.hpp"

#include <QTest>

namespace {

void requireUsable(const QWidget *widget, const QString &what)
{
	if (!widget->isVisible() || !widget->isEnabled())
		abandon(what + " is hidden or disabled");
}

/* Near the left edge, where check boxes are. */
QPoint clickPoint(const QRect &area)
{
	constexpr int INSET = 8;

	return {area.left() + INSET, area.center().y()};
}

QAction *actionIn(const QWidget *menu, const QString &text)
{
	for (QAction *action : menu->actions())
		if (action->text().remove('&') == text)
			return action;
	abandon("no menu item is called " + text);
}

} // namespace

void press(QAbstractButton *target)
{
	requireUsable(target, "the button " + target->text());
	QTest::mouseClick(target, Qt::LeftButton, {}, clickPoint(target->rect()));
}

void choose(QComboBox *box, const QString &text)
{
	const int wanted = box->findText(text, Qt::MatchEndsWith);

	requireUsable(box, "the choice of " + text);
	if (wanted < 0)
		abandon(text + " is not offered");
	/* Arrow keys on the closed box would pick every item on the way. */
	box->showPopup();
	box->view()->setCurrentIndex(box->model()->index(wanted, 0));
	QTest::keyClick(box->view(), Qt::Key_Return);
}

void typeInto(QWidget *field, const QString &text)
{
	requireUsable(field, "the field for " + text);
	QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
	if (text.isEmpty())
		QTest::keyClick(field, Qt::Key_Delete);
	QTest::keyClicks(field, text);
}

void clickCell(QAbstractItemView *view, const QModelIndex &index)
{
	requireUsable(view, "the table");
	view->scrollTo(index);
	QTest::mouseClick(view->viewport(), Qt::LeftButton, {},
			  clickPoint(view->visualRect(index)));
}

void doubleClickCell(QAbstractItemView *view, const QModelIndex &index)
{
	clickCell(view, index);
	QTest::mouseDClick(view->viewport(), Qt::LeftButton, {},
			   clickPoint(view->visualRect(index)));
}

QAction *menuAction(const QStringList &path)
{
	if (path.size() == 1)
		return actionIn(mainWindow()->menuBar(), path.first());
	return actionIn(menuAction(path.mid(0, path.size() - 1))->menu(), path.last());
}

void chooseMenu(const QStringList &path)
{
	QMenuBar *bar = mainWindow()->menuBar();
	QAction *action = actionIn(bar, path.first());

	QTest::mouseClick(bar, Qt::LeftButton, {}, bar->actionGeometry(action).center());
	for (const QString &text : path.mid(1)) {
		QMenu *menu = action->menu();

		await("the menu " + menu->title(), [=] { return menu->isVisible(); });
		action = actionIn(menu, text);
		if (!action->isEnabled())
			abandon(text + " is disabled");
		menu->setActiveAction(action);
		if (!action->menu())
			QTest::keyClick(menu, Qt::Key_Return);
	}
	settle();
}
