// SPDX-License-Identifier: LGPL-2.1-or-later
/* The user's hands. Each refuses what a user could not do, such as to press a disabled button. */
#pragma once

#include "windows.hpp"

void press(QAbstractButton *target);
void choose(QComboBox *box, const QString &text);
void typeInto(QWidget *field, const QString &text);
void clickCell(QAbstractItemView *view, const QModelIndex &index);
void doubleClickCell(QAbstractItemView *view, const QModelIndex &index);

/* By its texts from the menu bar down, as in {"File", "Sessions", "Import Session"}. */
QAction *menuAction(const QStringList &path);
void chooseMenu(const QStringList &path);
