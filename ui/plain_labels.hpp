// SPDX-License-Identifier: LGPL-2.1-or-later
/* KernelShark puts task names, paths and events' text into labels that would take them for markup.
 */
#pragma once

#include <QMainWindow>

void keepStockLabelsPlain(QMainWindow *window);
