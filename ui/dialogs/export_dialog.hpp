// SPDX-License-Identifier: LGPL-2.1-or-later
/* File > Export. */
#pragma once

#include <QWidget>

#include "../view_state.hpp"

/* Asks for a format, a range and a file, writes it with a way to cancel, and tells how it went. */
void exportForOthers(const SessionPtr &own, const ViewState &view, QWidget *parent);
