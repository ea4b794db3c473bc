// SPDX-License-Identifier: LGPL-2.1-or-later
/* The one test that QtTest runs. In a header, so that clang-tidy does not see moc's code. */
#pragma once

#include <QObject>

class Window : public QObject {
	Q_OBJECT

private Q_SLOTS:
	void scenario();
};
