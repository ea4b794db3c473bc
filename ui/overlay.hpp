// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What we draw on KernelShark's plots: whose they are, where events are missing, and where a guest
 * was not really running.
 */
#pragma once

#include "analysis.hpp"
#include "snapshot.hpp"
#include "stock.hpp"

struct Overlay {
	const Snapshot &snapshot;
	const Analysis *analysis; /* may be null */
	int64_t timeShift;	  /* of the graph against the session */

	void draw(kshark_cpp_argv *argv, const Plot &plot, bool hasRoomAbove) const;
	bool shadesAnything(TimeRange visible, int nBins) const;

	/* KernelShark looks up any byte of a task's name in a font that has only ASCII. */
	static void mendLabel(kshark_cpp_argv *argv, const Plot &plot);
};
