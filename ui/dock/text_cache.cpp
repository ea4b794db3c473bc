// SPDX-License-Identifier: LGPL-2.1-or-later
#include "text_cache.hpp"

#include <QTransform>

/* A few screenfuls. Each text takes over a kilobyte. */
constexpr int MAX_TEXTS = 1500;

QStaticText TextCache::laidOut(const QString &text, const QFont &font)
{
	if (font != _font || _texts.size() > MAX_TEXTS) {
		_font = font;
		_texts.clear();
	}
	if (const auto found = _texts.constFind(text); found != _texts.cend())
		return *found;

	QStaticText made(text);

	made.setTextFormat(Qt::PlainText);
	made.prepare({}, font);
	return *_texts.insert(text, made);
}
