// SPDX-License-Identifier: LGPL-2.1-or-later
#include "windows.hpp"

#include <unistd.h>

#include <QTest>

#include "views.hpp"

namespace {

constexpr int PATIENCE_MS = 20000;

/* A queued call may queue another, so go round until the dispatcher has nothing left. */
bool queueIsEmpty()
{
	QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
	return !QAbstractEventDispatcher::instance()->processEvents(QEventLoop::AllEvents);
}

} // namespace

void abandon(const QString &why)
{
	fflush(stdout);
	fprintf(stderr, "ABANDONED: %s\n", qPrintable(why));
	saveScreenshots("abandoned");
	_exit(EXIT_FAILURE);
}

void await(const QString &what, const std::function<bool()> &condition)
{
	if (!QTest::qWaitFor(condition, PATIENCE_MS))
		abandon("waited in vain for " + what);
}

bool isBusy()
{
	return shownWindow("KsWidgetsLib::KsProgressBar") || QApplication::activeModalWidget();
}

void settle()
{
	await("the window to settle",
	      [] { return queueIsEmpty() && !isBusy() && !viewsAreWaiting(); });
}

QWidgetList shownWindows()
{
	QWidgetList shown;

	for (QWidget *window : QApplication::topLevelWidgets())
		if (window->isVisible())
			shown << window;
	return shown;
}

QWidget *shownWindow(const char *className)
{
	for (QWidget *window : shownWindows())
		if (window->inherits(className))
			return window;
	return nullptr;
}

QWidget *awaitWindow(const char *className)
{
	await(className, [=] { return shownWindow(className) != nullptr; });
	return shownWindow(className);
}

QMainWindow *mainWindow()
{
	return static_cast<QMainWindow *>(awaitWindow("KsMainWindow"));
}

QString scratchPath(const QString &name)
{
	return QDir::home().filePath(name);
}

void writeFile(const QString &path, const QByteArray &content)
{
	QFile file(path);

	if (!file.open(QIODevice::WriteOnly) || file.write(content) != content.size())
		abandon("cannot write " + path);
}

void saveScreenshots(const QString &prefix)
{
	for (QWidget *window : shownWindows())
		window->grab().save(
			scratchPath(prefix + '-' + window->metaObject()->className() + ".png"));
}

QWidget *stockWidget(const char *className)
{
	return childWhere<QWidget>(mainWindow(), className,
				   [=](QWidget *each) { return each->inherits(className); });
}

QAbstractButton *button(const QWidget *parent, const QString &text)
{
	return childWhere<QAbstractButton>(parent, "button " + text, [&](QAbstractButton *each) {
		return each->text().remove('&') == text;
	});
}

int columnOf(const QAbstractItemModel *model, const QString &header)
{
	for (int column = 0; column < model->columnCount(); column++)
		if (model->headerData(column, Qt::Horizontal) == header)
			return column;
	abandon("no column is called " + header);
}

QString cellText(const QAbstractItemModel *model, int row, const QString &header)
{
	return model->index(row, columnOf(model, header)).data().toString();
}

bool isDrawable(const QIcon &icon)
{
	return !icon.pixmap(16).isNull();
}
