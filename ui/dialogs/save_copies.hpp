// SPDX-License-Identifier: LGPL-2.1-or-later
/* File > Save Aligned Copies. */
#pragma once

#include <QWidget>

#include "../core.hpp"

/* Asks for a folder, writes the copies with a way to cancel, and tells how it went. */
void saveAlignedCopies(const SessionPtr &own, QWidget *parent);
