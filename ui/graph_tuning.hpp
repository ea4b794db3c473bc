// SPDX-License-Identifier: LGPL-2.1-or-later
/* Takes needless painting out of stock KernelShark's graph. */
#pragma once

#include <QMainWindow>

void tuneGraph(QMainWindow *window);
