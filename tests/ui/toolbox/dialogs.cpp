// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dialogs.hpp"

#include <QTest>

#include "input.hpp"

namespace {

struct Expected {
	const char *className;
	std::function<void(QWidget *)> answer;
};

QQueue<Expected> expected;

QString textsOf(const QWidget *dialog)
{
	QStringList texts;

	for (const QLabel *label : dialog->findChildren<QLabel *>())
		texts << label->text();
	for (const QTextEdit *edit : dialog->findChildren<QTextEdit *>())
		texts << edit->toPlainText();
	return texts.join(' ').simplified();
}

void chooseMenuAndAnswer(const QStringList &menuPath)
{
	chooseMenu(menuPath);
	if (!expected.isEmpty())
		abandon(menuPath.last() + " raised no " + expected.head().className);
}

const QStringList APPEND = {"File", "Append Trace File"};

} // namespace

void expectDialog(const char *className, const std::function<void(QWidget *)> &answer)
{
	expected.enqueue({className, answer});
}

void expectFileDialog(const QString &path)
{
	expectDialog("QFileDialog", [path](QWidget *dialog) {
		auto *name = child<QLineEdit>(dialog, "fileNameEdit");

		/* Typed key by key, the name would open the completer's popup. */
		name->setText(path);
		QTest::keyClick(name, Qt::Key_Return);
	});
}

void serveDialogs()
{
	if (QWidget *dialog =
		    expected.isEmpty() ? nullptr : shownWindow(expected.head().className)) {
		expected.dequeue().answer(dialog);
		return;
	}
	for (const char *className : {"QMessageBox", "QErrorMessage"})
		if (const QWidget *box = shownWindow(className))
			abandon("a message box says: " + textsOf(box));
}

void openFile(const QString &path)
{
	expectFileDialog(path);
	chooseMenuAndAnswer({"File", "Open Trace File"});
}

void appendFile(const QString &path)
{
	expectFileDialog(path);
	chooseMenuAndAnswer(APPEND);
}

void appendRefusedFile(const QString &path)
{
	expectFileDialog(path);
	expectDialog("QErrorMessage", [](QWidget *box) { press(button(box, "OK")); });
	chooseMenuAndAnswer(APPEND);
}

void exportSession(const QString &path)
{
	expectFileDialog(path);
	chooseMenuAndAnswer({"File", "Sessions", "Export Session"});
}

void importSession(const QString &path)
{
	expectFileDialog(path);
	chooseMenuAndAnswer({"File", "Sessions", "Import Session"});
}

CheckLists::CheckLists(const QStringList &menuPath, const char *className)
{
	chooseMenu(menuPath);
	_dialog = awaitWindow(className);
	for (QWidget *part :
	     _dialog->findChildren<QWidget *>(QString(), Qt::FindDirectChildrenOnly))
		if (part->inherits("KsWidgetsLib::KsCheckBoxWidget"))
			_lists << part;
}

CheckLists &CheckLists::toggle(int list, const QString &item)
{
	auto *view = childWhere<QAbstractItemView>(_lists.at(list), "list", [](QObject *each) {
		return each->inherits("QTableWidget") || each->inherits("QTreeWidget");
	});
	const QAbstractItemModel *model = view->model();
	QModelIndexList found;

	for (int column = 0; column < model->columnCount(); column++)
		found += model->match(model->index(0, column), Qt::DisplayRole, item, 1,
				      Qt::MatchWildcard | Qt::MatchRecursive);
	if (found.isEmpty())
		abandon(_dialog->windowTitle() + " does not list " + item);

	const QModelIndex box = found.first().siblingAtColumn(0);

	view->scrollTo(box);
	if (const QWidget *cell = view->indexWidget(box))
		press(child<QCheckBox>(cell));
	else
		clickCell(view, box);
	return *this;
}

CheckLists &CheckLists::toggleInAll(const QString &item)
{
	for (int list = 0; list < _lists.size(); list++)
		toggle(list, item);
	return *this;
}

CheckLists &CheckLists::tickOnly(int list, const QString &item)
{
	QAbstractButton *all = button(_lists.at(list), "all");

	if (!all->isChecked())
		press(all);
	press(all);
	return toggle(list, item);
}

void CheckLists::apply()
{
	press(button(_dialog, "Apply"));
	settle();
}
