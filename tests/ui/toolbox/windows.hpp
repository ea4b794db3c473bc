// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finding windows and widgets, waiting for them, and giving up. */
#pragma once

#include <QtWidgets>

#include <functional>

/* Fails the test at once, with screenshots: for when a scenario cannot go on. */
[[noreturn]] void abandon(const QString &why);

void await(const QString &what, const std::function<bool()> &condition);

/* Whether a file or a session is loading, or a dialog waits for an answer. */
bool isBusy();

/* Waits for the end of a load and its analysis, and of whatever is queued behind it. */
void settle();

QWidgetList shownWindows();

/* NULL if none is shown. */
QWidget *shownWindow(const char *className);
QWidget *awaitWindow(const char *className);
QMainWindow *mainWindow();

/* A file in the folder that each run starts empty, and leaves behind. */
QString scratchPath(const QString &name);
void writeFile(const QString &path, const QByteArray &content);

/* Saves each shown window in the scratch folder, as PREFIX-CLASS.png. */
void saveScreenshots(const QString &prefix);

template <typename Type, typename Test>
Type *childWhere(const QObject *parent, const QString &what, Test test)
{
	for (Type *candidate : parent->findChildren<Type *>())
		if (test(candidate))
			return candidate;
	abandon(QString("%1 has no %2").arg(parent->metaObject()->className(), what));
}

template <typename Type> Type *child(const QObject *parent, const QString &objectName = {})
{
	return childWhere<Type>(
		parent, Type::staticMetaObject.className() + (" " + objectName), [&](Type *each) {
			return objectName.isEmpty() || each->objectName() == objectName;
		});
}

/* KernelShark's widgets have neither installed headers nor object names. */
QWidget *stockWidget(const char *className);

QAbstractButton *button(const QWidget *parent, const QString &text);
int columnOf(const QAbstractItemModel *model, const QString &header);
QString cellText(const QAbstractItemModel *model, int row, const QString &header);

/* An icon whose file or image plugin is missing is not null, but draws nothing. */
bool isDrawable(const QIcon &icon);
