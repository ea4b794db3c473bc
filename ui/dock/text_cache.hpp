// SPDX-License-Identifier: LGPL-2.1-or-later
/* Laying out a text takes longer than painting it, and most texts in a table come again. */
#pragma once

#include <QFont>
#include <QHash>
#include <QStaticText>

class TextCache {
public:
	/* As plain text, on one line. */
	QStaticText laidOut(const QString &text, const QFont &font);
	void clear() { _texts.clear(); }

private:
	QFont _font;
	QHash<QString, QStaticText> _texts;
};
