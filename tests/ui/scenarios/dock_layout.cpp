// SPDX-License-Identifier: LGPL-2.1-or-later
#include "scenario.hpp"

/* As when the figures come before the window is enlarged. */
SCENARIO(dock_fits_after_growing)
{
	const QSize size = mainWindow()->size();

	for (const int height : {size.height() / 2, size.height()}) {
		mainWindow()->resize(size.width(), height);
		settle();
	}
	QTRY_COMPARE(dockTable("vcpus")->verticalScrollBar()->maximum(), 0);
	QTRY_COMPARE(child<QScrollArea>(dock())->verticalScrollBar()->maximum(), 0);
}
