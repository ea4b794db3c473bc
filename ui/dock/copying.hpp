// SPDX-License-Identifier: LGPL-2.1-or-later
/* Names from a trace must stay text where they are pasted, which is often a spreadsheet. */
#pragma once

#include <QLabel>

/* For one cell or line. */
QString asCopied(const QString &text);

/* Does that to each line that the user copies from the label. */
void guardCopies(QLabel *label);
