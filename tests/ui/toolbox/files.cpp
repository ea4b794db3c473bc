// SPDX-License-Identifier: LGPL-2.1-or-later
#include "files.hpp"

#include "dialogs.hpp"
#include "input.hpp"
#include "truth.hpp"

QString scratchCopy(const QString &generatedName, const QString &folder)
{
	const QDir from(generated(generatedName)), to(scratchPath(folder));

	to.mkpath(".");
	for (const QString &name : from.entryList({"*.dat"}))
		writeFile(to.filePath(name), contentOf(from.filePath(name)));
	return to.path();
}

void moveFile(const QString &from, const QString &to)
{
	if (rename(QFile::encodeName(from).constData(), QFile::encodeName(to).constData()))
		abandon("cannot move " + from);
}

QString listFile(const QStringList &arguments)
{
	QString path = scratchPath("list");

	writeFile(path, (QStringList("vmshark list") + arguments).join(QChar(0)).toUtf8() + '\0');
	return path;
}

void expectError(QString *text)
{
	expectDialog("QErrorMessage", [text](QWidget *box) {
		*text = child<QTextEdit>(box)->toPlainText();
		box->grab().save(scratchPath("error.png"));
		press(button(box, "OK"));
	});
}

QString refusalOf(const QString &menuItem, const QString &path)
{
	QString text;

	expectFileDialog(path);
	expectError(&text);
	chooseMenu({"File", menuItem});
	if (text.isEmpty())
		abandon(path + " was not refused");
	return text;
}
