// SPDX-License-Identifier: LGPL-2.1-or-later
/* Takes needless work out of stock KernelShark's list of events. */
#pragma once

#include <QMainWindow>

void tuneEventList(const QMainWindow *window);
