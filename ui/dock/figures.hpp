// SPDX-License-Identifier: LGPL-2.1-or-later
/* The dock's tables, for a range of time. */
#pragma once

#include "../analysis.hpp"
#include "../snapshot.hpp"
#include "table.hpp"

/* The loaded guests' vCPUs joined with the analysed ones, and then those of untraced VMs. */
QVector<VcpuRow> joinedVcpus(const Snapshot &snapshot, const Analysis *analysis);

/* With `costs` a table has a column for tracing, which is blank until the events are counted. */
struct Tracing {
	const calibration *costs = nullptr;
	const tally *events = nullptr;
	const exit_tally *exitEvents = nullptr;
};

/* With no analysis yet, the figures are blank. */
Table vcpuTable(const QVector<VcpuRow> &rows, const Analysis *analysis, const Tracing &tracing,
		TimeRange range);

QVector<stall> longestStalls(const Analysis &analysis, TimeRange range);
Table stallTable(const Analysis &analysis, const QVector<stall> &stalls);
Table exitTable(const Analysis &analysis, const exit_index *index, unsigned grouping,
		const Tracing &tracing, TimeRange range);
Table culpritTable(const Analysis &analysis, TimeRange range);
Table victimTable(const Analysis &analysis, TimeRange range);

/* A line for the vCPU, and one for the stall that it is in or has just left. */
QString momentText(const Analysis &analysis, const vcpu *which, int64_t time);
