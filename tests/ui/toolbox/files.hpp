// SPDX-License-Identifier: LGPL-2.1-or-later
/* Recordings that a scenario may spoil or move, and files that the window refuses. */
#pragma once

#include "windows.hpp"

/* Copies a generated session's traces to a new folder in the scratch one, and returns that. */
QString scratchCopy(const QString &generatedName, const QString &folder);

void moveFile(const QString &from, const QString &to);

/* What the launcher would pass for these arguments. */
QString listFile(const QStringList &arguments);

/* The text of the next error box goes to `*text`. */
void expectError(QString *text);

/* `menuItem` is in File. Returns what the error box says. */
QString refusalOf(const QString &menuItem, const QString &path);
