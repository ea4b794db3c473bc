// SPDX-License-Identifier: LGPL-2.1-or-later
/* What the File menu's ways to write files share. */
#pragma once

#include <QStringList>
#include <QWidget>

#include <functional>

#include "../core.hpp"

struct Written {
	int status;   /* 0, or a negative errno */
	QString text; /* what was written, or why nothing was */
	QStringList notes;
};

/* Runs `write` on another thread with a way to cancel, and then tells how it went. */
void writeAndTell(const QString &title, const QString &activity,
		  const std::function<Written(const progress *)> &write, QWidget *parent);
