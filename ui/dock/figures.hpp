// SPDX-License-Identifier: LGPL-2.1-or-later
/* The dock's tables, for a range of time. */
#pragma once

#include "../analysis.hpp"
#include "../snapshot.hpp"
#include "table.hpp"

/* The loaded guests' vCPUs joined with the analysed ones, and then those of untraced VMs. */
QVector<VcpuRow> joinedVcpus(const Snapshot &snapshot, const Analysis *analysis);

/* With no analysis yet, the figures are blank. */
Table vcpuTable(const QVector<VcpuRow> &rows, const Analysis *analysis, TimeRange range);

QVector<stall> longestStalls(const Analysis &analysis, TimeRange range);
Table stallTable(const Analysis &analysis, const QVector<stall> &stalls);
Table exitTable(Analysis &analysis, unsigned grouping, TimeRange range);
Table culpritTable(const Analysis &analysis, TimeRange range);
Table victimTable(const Analysis &analysis, TimeRange range);

/* A line for the vCPU, and one for the stall that it is in or has just left. */
QString momentText(const Analysis &analysis, const vcpu *which, int64_t time);
