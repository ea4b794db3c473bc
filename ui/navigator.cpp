// SPDX-License-Identifier: LGPL-2.1-or-later
#include "navigator.hpp"

namespace {

/* What fits above the event list on an ordinary screen. */
constexpr int FIRST_COMBOS = 4, FIRST_HOST_CPUS = 2;
/* On each side of a stall, as a share of its length; and around an event. */
constexpr double STALL_MARGIN = 0.5;
constexpr int64_t EVENT_MARGIN_NS = 200000;

/* The first vCPU of every guest, then the second. */
QVector<VcpuRow> firstVcpus(const Snapshot &snapshot)
{
	QVector<VcpuRow> rows;

	for (const VcpuRow &row : snapshot.vcpus)
		if (row.hostTid && snapshot.machines.value(row.guestMachine).isAligned)
			rows << row;
	std::stable_sort(rows.begin(), rows.end(),
			 [](const VcpuRow &a, const VcpuRow &b) { return a.vcpu < b.vcpu; });
	rows = rows.mid(0, FIRST_COMBOS);
	std::stable_sort(rows.begin(), rows.end(), [](const VcpuRow &a, const VcpuRow &b) {
		return a.guestMachine < b.guestMachine;
	});
	return rows;
}

} // namespace

int64_t Navigator::timeShift() const
{
	return Stock::timeOffset(_snapshot.machines.value(_snapshot.reference).kvmStream);
}

ViewState Navigator::view() const
{
	const int64_t shift = timeShift();
	ViewState state;

	if (!_stock.hasRows())
		return state;

	const TimeRange visible = _stock.visibleRange(), all = _stock.allRows();

	state.visible = {visible.from - shift, visible.to - shift};
	state.showsAll = visible.from <= all.from && visible.to >= all.to;
	for (const Marker marker : {MARKER_B, MARKER_A})
		if (const kshark_entry *entry = _stock.markedEntry(marker)) {
			state.markers.prepend(entry->ts - shift);
			state.markedMachine = _snapshot.machineOfStream(entry->stream_id);
			state.markedCpu = entry->cpu;
			state.markedPid = kshark_get_pid(entry);
		}
	return state;
}

/* As the stock plugin KVM Combo makes them, so that it draws the exits between the two. */
Combo Navigator::comboOf(int guestMachine, int vcpu, int hostMachine, int hostTid,
			 const struct vcpu *analysed) const
{
	const LoadedMachine &host = _snapshot.machines[hostMachine];
	const int guestStream = _snapshot.machines.value(guestMachine).streams.value(0, -1);
	int hostStream = host.kvmStream;
	guint buffer;

	/* A host that has no guest loaded is read for its KVM events only in the analysis. */
	if (analysed &&
	    g_ptr_array_find(static_cast<const machine *>(analysed->host_machine)->file->buffers,
			     analysed->host->kvm_buffer, &buffer))
		hostStream = host.streams[int(buffer)];
	if (hostStream < 0)
		return {};
	if (guestStream < 0)
		return {{hostStream, KSHARK_TASK_DRAW, hostTid}};
	return {{guestStream, KSHARK_CPU_DRAW | KSHARK_GUEST_DRAW, vcpu},
		{hostStream, KSHARK_TASK_DRAW | KSHARK_HOST_DRAW, hostTid}};
}

void Navigator::plotFirstVcpus()
{
	const QVector<Combo> present = _stock.combos();
	QMap<int, QVector<int>> cpus;
	QVector<Combo> combos;
	QVector<int> hostCpus;

	for (const VcpuRow &row : firstVcpus(_snapshot)) {
		combos << comboOf(row.guestMachine, row.vcpu, row.hostMachine, row.hostTid,
				  nullptr);
		for (const int cpu : row.hostCpus)
			if (row.hostMachine == _snapshot.reference && !hostCpus.contains(cpu) &&
			    hostCpus.size() < FIRST_HOST_CPUS)
				hostCpus << cpu;
	}
	combos.removeAll({});
	if (combos.isEmpty() || (!present.isEmpty() && present != _offeredCombos))
		return;
	for (const LoadedMachine &loaded : _snapshot.machines)
		for (const int stream : loaded.streams)
			if (loaded.isAligned && stream >= 0)
				cpus[stream] = {};
	std::sort(hostCpus.begin(), hostCpus.end());
	cpus[_snapshot.machines[_snapshot.reference].streams.first()] = hostCpus;
	_offeredCombos = combos;
	_stock.setPlots(cpus, combos);
}

void Navigator::plotVcpu(const VcpuRow &row)
{
	const Combo combo = row.hostTid ? comboOf(row.guestMachine, row.vcpu, row.hostMachine,
						  row.hostTid, row.analysed)
					: Combo();
	QVector<Combo> combos = _stock.combos();

	if (combo.isEmpty())
		return;
	if (!combos.contains(combo))
		_stock.setPlots({}, combos << combo);
	_stock.scrollTo(combo);
}

void Navigator::showRange(TimeRange range)
{
	if (_stock.hasRows())
		_stock.setRange({range.from + timeShift(), range.to + timeShift()});
}

void Navigator::showAll()
{
	if (!_stock.hasRows())
		return;
	_stock.clearMarkers();
	_stock.setRange(_stock.allRows());
}

/* In one combo, from the top: the guest task, its CPU, the host thread, and the culprit. */
void Navigator::showStall(const Analysis &analysis, const stall &which)
{
	const vcpu *stalled = which.vcpu;
	const int host = analysis.machineIndex(stalled->host_machine), tid = stalled->thread->tid;
	const int guest = stalled->tasks ? analysis.machineIndex(stalled->guest_machine) : -1;
	const int hostTop = _snapshot.machines[host].streams.first();
	const auto margin = int64_t(double(which.end - which.resumed) * STALL_MARGIN);
	const auto isOwn = [&](const kshark_entry *entry) {
		return _snapshot.machineOfStream(entry->stream_id) == host &&
		       kshark_get_pid(entry) == tid;
	};
	Combo combo = comboOf(guest, stalled->number, host, tid, stalled);
	QVector<Combo> combos = _stock.combos();
	blame charged = stall_blame(&which);

	if (combo.size() == 2 && which.guest_pid > 0)
		combo.prepend({combo.first().stream, KSHARK_TASK_DRAW, which.guest_pid});
	if (charged.culprits->len)
		combo.append({hostTop, KSHARK_TASK_DRAW,
			      g_array_index(charged.culprits, culprit, 0).tid});
	blame_clear(&charged);
	if (!_stock.hasRows() || combo.isEmpty())
		return;

	_stock.setPainting(false);
	combos.removeAll(_stallCombo);
	combos.prepend(_stallCombo = combo);
	/* Zoomed in first, as every step makes all plots anew. */
	showRange({which.resumed - margin, which.end + margin});
	_stock.setPlots({}, combos);
	_stock.mark(MARKER_B, which.end + timeShift(), isOwn);
	_stock.mark(MARKER_A, which.resumed + timeShift(), isOwn);
	showRange({which.resumed - margin, which.end + margin});
	_stock.scrollTo(combo);
	_stock.setPainting(true);
}

void Navigator::showEvent(int machine, int cpu, int64_t time)
{
	const LoadedMachine &guest = _snapshot.machines[machine];

	if (!_stock.hasRows())
		return;
	_stock.clearMarkers();
	_stock.mark(MARKER_A, time + Stock::timeOffset(guest.streams.first()),
		    [&](const kshark_entry *entry) {
			    return guest.streams.contains(entry->stream_id) && entry->cpu == cpu;
		    });
	showRange({time - EVENT_MARGIN_NS, time + EVENT_MARGIN_NS});
	for (const VcpuRow &row : _snapshot.vcpus)
		if (row.guestMachine == machine && row.vcpu == cpu)
			plotVcpu(row);
}
