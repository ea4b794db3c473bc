// SPDX-License-Identifier: LGPL-2.1-or-later
/* Modal dialogs, and KernelShark's dialogs of check boxes. */
#pragma once

#include "windows.hpp"

/* Call before the action that blocks on the dialog. Dialogs are answered in this order. */
void expectDialog(const char *className, const std::function<void(QWidget *)> &answer);
void expectFileDialog(const QString &path);

/* Called by a timer. A message box that nobody expects fails the test. */
void serveDialogs();

void openFile(const QString &path);
void appendFile(const QString &path);
void exportSession(const QString &path);
void importSession(const QString &path);

/* Appends a file that KernelShark will complain about, and dismisses the complaint. */
void appendRefusedFile(const QString &path);

/* Opens a dialog that has one list of check boxes for each stream. */
class CheckLists {
public:
	explicit CheckLists(const QStringList &menuPath,
			    const char *className = "KsWidgetsLib::KsCheckBoxDialog");

	QWidget *dialog() const { return _dialog; }

	/* `item` is the whole text of one of the row's cells, or a wildcard pattern. */
	CheckLists &toggle(int list, const QString &item);
	CheckLists &toggleInAll(const QString &item);
	CheckLists &tickOnly(int list, const QString &item);
	void apply();

private:
	QWidget *_dialog;
	QWidgetList _lists;
};
