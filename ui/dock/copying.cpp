// SPDX-License-Identifier: LGPL-2.1-or-later
#include "copying.hpp"

#include <QClipboard>
#include <QGuiApplication>

extern "C" {
#include "base/formula.h"
}

QString asCopied(const QString &text)
{
	/* A quotation mark would make one cell of all up to the next, and could hide a formula. */
	return text_is_formula(text.toUtf8().constData()) || text.startsWith('"') ? '\'' + text
										  : text;
}

/* A label has no hook for what it copies. */
void guardCopies(QLabel *label)
{
	QClipboard *clipboard = QGuiApplication::clipboard();

	QObject::connect(clipboard, &QClipboard::changed, label, [=](QClipboard::Mode mode) {
		const bool isOurs = mode == QClipboard::Clipboard ? clipboard->ownsClipboard()
								  : clipboard->ownsSelection();
		const QString selected =
			label->selectedText().replace(QChar::ParagraphSeparator, '\n');
		QStringList lines;

		for (const QString &line : selected.split('\n'))
			lines << asCopied(line);
		if (isOurs && lines.join('\n') != selected && clipboard->text(mode) == selected)
			clipboard->setText(lines.join('\n'), mode);
	});
}
