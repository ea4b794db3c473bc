// SPDX-License-Identifier: LGPL-2.1-or-later
/* Turns vCPUs, stalls and times into KernelShark's plots, range and markers, and back. */
#pragma once

#include "analysis.hpp"
#include "snapshot.hpp"
#include "stock.hpp"
#include "view_state.hpp"

class Navigator {
public:
	Navigator(Stock &stock, const Snapshot &snapshot) : _stock(stock), _snapshot(snapshot) {}

	/* Of the graph's times against the session's. */
	int64_t timeShift() const;
	ViewState view() const;

	/* Unless the user has chosen plots. */
	void plotFirstVcpus();
	void plotVcpu(const VcpuRow &row);
	void showRange(TimeRange range);
	void showAll();
	void showStall(const Analysis &analysis, const stall &which);
	void showEvent(int machine, int cpu, int64_t time);

private:
	Combo comboOf(int guestMachine, int vcpu, int hostMachine, int hostTid,
		      const struct vcpu *analysed) const;

	Stock &_stock;
	const Snapshot &_snapshot;
	QVector<Combo> _offeredCombos; /* the last that were plotted unasked */
	Combo _stallCombo;
};
