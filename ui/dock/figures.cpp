// SPDX-License-Identifier: LGPL-2.1-or-later
#include "figures.hpp"

#include "../colors.hpp"

namespace {

constexpr int MAX_STALLS = 50, MAX_ROWS = 300, CULPRITS_PER_VCPU = 8;
constexpr int FIRST_BUCKET = 8, N_BUCKETS = 16, N_FIGURE_CELLS = 4;
const Cell DASH = {"–", -1};

Cell numberCell(qint64 number)
{
	return {QString::number(number), number};
}

Cell durationCell(const Analysis &analysis, int64_t ns, bool known = true)
{
	return known ? Cell(analysis.duration(ns), ns) : DASH;
}

Cell statesCell(const Analysis &analysis, const state_times &times, int64_t span)
{
	QStringList parts;
	Cell cell({}, times.ns[STATE_GUEST]);

	cell.picture = Cell::STATES;
	cell.values = QVector<qint64>(std::begin(times.ns), std::end(times.ns));
	for (const vm_state state : STACKED_STATES)
		if (times.ns[state])
			parts << QString("%1: %2 (%3)")
					 .arg(vm_state_description(state),
					      analysis.duration(times.ns[state]),
					      shown(share_figure(times.ns[state], span)));
	cell.text = parts.join(", ");
	cell.toolTip = parts.join('\n');
	return cell;
}

QString sharesText(const Analysis &analysis, const blame &charged)
{
	g_autoptr(GArray) shares = blame_shares(&charged, CULPRITS_PER_VCPU);
	QStringList lines;

	array_for_each(const blame_share, share, shares)
		lines << analysis.duration(share->ns) + "\t" + shown(share->label);
	return lines.join('\n');
}

Cell tracingCell(const Analysis &analysis, const Tracing &tracing, const event_counts &counts,
		 int64_t whole)
{
	const estimate guess = estimate_of(tracing.costs, counts, whole, analysis.inTicks());
	Cell cell = DASH;

	if (!guess.known)
		return cell;
	if (guess.whole)
		cell = {shown(estimate_share(&guess)),
			qRound64(std::min(1e9 * double(guess.ns) / double(whole), 1e18))};
	cell.toolTip = "Estimated cost of tracing: " + shown(estimate_duration(&guess));
	for (int kind = 0; kind < N_KINDS; kind++)
		if (counts.n[kind])
			cell.toolTip += QString("\n%1 events: %2")
						.arg(probe_kind_name(probe_kind(kind)))
						.arg(counts.n[kind]);
	if (counts.some_lost)
		cell.toolTip += "\nLost events are not counted.";
	return cell;
}

QVector<Cell> figureCells(const Analysis &analysis, const vcpu *which, TimeRange range)
{
	const state_times times = vm_thread_times(which->thread, range.from, range.to);
	const int64_t span = range.to - range.from, stolen = state_times_sum(&times, STATES_STOLEN);
	const qint64 rate =
		span ? qRound64(double(vcpu_count_exits(which, range)) * 1e9 / double(span)) : 0;
	blame charged = blame_between(which, range);
	Cell culprit = shownAndFreed(blame_top_label(&charged));

	culprit.toolTip = sharesText(analysis, charged);
	blame_clear(&charged);

	return {statesCell(analysis, times, span),
		vm_host_tells(which->host, STATES_STOLEN)
			? Cell(shown(share_figure(stolen, span)), stolen)
			: DASH,
		numberCell(rate), culprit};
}

QVector<Cell> vcpuCells(const VcpuRow &row, const Analysis *analysis, TimeRange range)
{
	Cell guest = row.guest;
	Cell thread = row.hostTid ? row.hostTask + '-' + QString::number(row.hostTid) : "unknown";

	guest.toolTip = analysis ? analysis->doubt(row.guestMachine) : QString();
	guest.warns = !guest.toolTip.isEmpty();
	thread.toolTip =
		row.hostTid
			? "Double-click or press Enter to plot this thread beside its guest CPU."
			: "Nothing loaded says which host thread ran this vCPU.";

	QVector<Cell> cells = {guest, numberCell(row.vcpu), thread,
			       row.hostCpuList.isEmpty() ? "unknown" : row.hostCpuList};

	return cells << (analysis && row.analysed ? figureCells(*analysis, row.analysed, range)
						  : QVector<Cell>(N_FIGURE_CELLS));
}

QVector<Cell> stallCells(const Analysis &analysis, const stall &which)
{
	blame charged = stall_blame(&which);
	Cell lost = durationCell(analysis, which.duration);
	Cell exit = shownAndFreed(vcpu_exit_reason(which.vcpu, which.exit));
	Cell culprit = shownAndFreed(stall_culprit_label(&which, &charged));

	lost.text.prepend(stall_is_complete(&which) ? "" : "> ");
	lost.toolTip = "Double-click or press Enter to go to this stall.";
	exit.toolTip = shownAndFreed(vcpu_exit_detail(which.vcpu, which.exit));
	culprit.toolTip = sharesText(analysis, charged);
	blame_clear(&charged);
	return {lost,
		{analysis.time(which.resumed), which.resumed},
		shown(which.vcpu->guest),
		numberCell(which.vcpu->number),
		shownAndFreed(vcpu_guest_task_label(which.vcpu, which.guest_pid)),
		QString(vm_state_name(stall_cause(&which))),
		exit,
		culprit};
}

/* The row keeps the analysis, and so all that points into it. */
template <typename Make> Row lazyRow(const Analysis *analysis, Make make)
{
	return Row([kept = analysis ? analysis->shared_from_this() : nullptr, make] {
		return make(kept.get());
	});
}

Cell histogramCell(const Analysis &analysis, const exit_group &group)
{
	QStringList parts;
	Cell cell({}, group.p50_ns);

	cell.picture = Cell::HISTOGRAM;
	cell.values.resize(N_BUCKETS);
	for (int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		if (!group.histogram[i])
			continue;
		cell.values[std::clamp(i - FIRST_BUCKET, 0, N_BUCKETS - 1)] +=
			qint64(group.histogram[i]);
		parts << QString("from %1: %2")
				 .arg(analysis.duration(i ? int64_t(1) << i : 0))
				 .arg(group.histogram[i]);
	}
	cell.text = parts.join(", ");
	cell.toolTip = parts.join('\n');
	return cell;
}

} // namespace

QVector<VcpuRow> joinedVcpus(const Snapshot &snapshot, const Analysis *analysis)
{
	QVector<VcpuRow> rows = snapshot.vcpus;

	for (int i = 0; analysis && i < analysis->nVcpus(); i++) {
		const vcpu *each = analysis->vcpuAt(i);
		const int host = analysis->machineIndex(each->host_machine);
		auto row = std::find_if(rows.begin(), rows.end(), [&](const VcpuRow &candidate) {
			return candidate.hostMachine == host &&
			       candidate.hostTid == each->thread->tid;
		});

		if (row == rows.end()) {
			row = rows.insert(rows.end(), VcpuRow());
			row->guest = shown(each->guest);
			row->vcpu = each->number;
			row->hostMachine = host;
			row->hostTid = each->thread->tid;
			row->describeThread(static_cast<const machine *>(each->host_machine));
		}
		row->analysed = each;
	}
	return rows;
}

Table vcpuTable(const QVector<VcpuRow> &rows, const Analysis *analysis, const Tracing &tracing,
		TimeRange range)
{
	const bool inTicks = analysis && analysis->inTicks();
	Table table = {{"Guest", "vCPU", "Host thread", "Host CPUs", "Time", "Steal",
			inTicks ? "Exits/Gt" : "Exits/s", "Top culprit"},
		       {}};

	const int tracingColumn = tracing.costs ? int(table.headings.indexOf("Steal")) + 1 : 0;

	if (tracingColumn)
		table.headings.insert(tracingColumn, "Tracing");
	for (const VcpuRow &row : rows) {
		/* Made at once, as the calibration can go before the row does. */
		const Cell cost =
			analysis && row.analysed && tracing.costs && tracing.events
				? tracingCell(*analysis, tracing,
					      tally_between(tracing.events, row.analysed, range),
					      range.to - range.from)
				: Cell();

		table.rows << lazyRow(analysis, [=](const Analysis *kept) {
			QVector<Cell> cells = vcpuCells(row, kept, range);

			if (!tracingColumn)
				return cells;
			return cells.mid(0, tracingColumn) + QVector<Cell>{cost} +
			       cells.mid(tracingColumn);
		});
	}
	return table;
}

QVector<stall> longestStalls(const Analysis &analysis, TimeRange range)
{
	g_autoptr(GArray) found = stalls_longest(analysis.vcpus(), range, MAX_STALLS);
	QVector<stall> stalls;

	array_for_each(const stall, each, found)
		stalls << *each;
	return stalls;
}

Table stallTable(const Analysis &analysis, const QVector<stall> &stalls)
{
	Table table = {{"Lost", "From", "Guest", "vCPU", "Guest task", "Cause", "Exit", "Taken by"},
		       {}};

	for (const stall &each : stalls)
		table.rows << lazyRow(&analysis, [each](const Analysis *kept) {
			return stallCells(*kept, each);
		});
	return table;
}

Table exitTable(const Analysis &analysis, const exit_index *index, unsigned grouping,
		const Tracing &tracing, TimeRange range)
{
	static const QMap<unsigned, QString> extras = {{BY_VCPU, "vCPU"},
						       {BY_DETAIL, "Detail"},
						       {BY_TASK, "Guest task"},
						       {BY_FUNCTION, "Guest function"}};
	g_autoptr(GArray) groups = exit_groups_between(index, range);
	Table table = {{"Guest", "Reason", "Count", "Total", "p50", "p99", "Max", "Histogram"}, {}};

	if (grouping)
		table.headings.insert(2, extras[grouping]);
	if (tracing.costs)
		table.headings.insert(table.headings.indexOf("Histogram"), "Tracing");
	g_array_sort(groups, [](const void *a, const void *b) {
		return COMPARE(static_cast<const exit_group *>(b)->total_ns,
			       static_cast<const exit_group *>(a)->total_ns);
	});
	g_array_set_size(groups, std::min<guint>(groups->len, MAX_ROWS));

	g_autofree event_counts *counts =
		tracing.exitEvents ? exit_tally_between(tracing.exitEvents, groups, range)
				   : nullptr;

	array_for_each(const exit_group, group, groups) {
		QVector<Cell> cells = {shown(group->vcpu->guest), shown(group->reason)};

		if (grouping == BY_VCPU)
			cells << numberCell(group->vcpu->number);
		else if (grouping == BY_TASK)
			cells << shownAndFreed(
				vcpu_guest_task_label(group->vcpu, group->guest_pid));
		else if (grouping)
			cells << shown(grouping == BY_DETAIL ? group->detail
				       : group->function     ? group->function
							     : "unknown");
		cells << numberCell(qint64(group->count));
		for (const int64_t ns :
		     {group->total_ns, group->p50_ns, group->p99_ns, group->max_ns})
			cells << durationCell(analysis, ns, group->n_timed);
		if (tracing.costs)
			cells << (counts ? tracingCell(analysis, tracing, counts[table.rows.size()],
						       group->total_ns)
					 : Cell());
		table.rows << (cells << histogramCell(analysis, *group));
	}
	return table;
}

Table culpritTable(const Analysis &analysis, TimeRange range)
{
	Table table = {{"Guest", "vCPU", "Time", "Of steal", "Taken by"}, {}};

	ptr_array_for_each(const vcpu, each, analysis.vcpus()) {
		blame charged = blame_between(each, range);
		g_autoptr(GArray) shares = blame_shares(&charged, CULPRITS_PER_VCPU);
		const int64_t total = blame_total(&charged);

		array_for_each(const blame_share, share, shares)
			table.rows << lazyRow(
				&analysis, [each, total, ns = share->ns,
					    label = shown(share->label)](const Analysis *kept) {
					return QVector<Cell>{shown(each->guest),
							     numberCell(each->number),
							     durationCell(*kept, ns),
							     {shown(share_figure(ns, total)), ns},
							     label};
				});
		blame_clear(&charged);
	}
	return table;
}

Table victimTable(const Analysis &analysis, TimeRange range)
{
	g_autoptr(GArray) victims = victims_between(analysis.vcpus(), range);
	Table table = {{"Guest", "Lost", "Of it steal", "Guest task"}, {}};

	g_array_set_size(victims, std::min<guint>(victims->len, MAX_ROWS));
	array_for_each(const victim, each, victims)
		table.rows << lazyRow(&analysis, [task = *each](const Analysis *kept) {
			return QVector<Cell>{
				shown(task.vcpu->guest), durationCell(*kept, task.lost_ns),
				durationCell(*kept, task.steal_ns,
					     vm_host_tells(task.vcpu->host, STATES_STOLEN)),
				shownAndFreed(vcpu_guest_task_label(task.vcpu, task.pid))};
		});
	return table;
}

QString momentText(const Analysis &analysis, const vcpu *which, int64_t time)
{
	void *member = const_cast<vcpu *>(which);
	const GPtrArray one = {&member, 1};
	const moment then = moment_at(which, time);
	g_autoptr(GArray) stalls = stalls_explaining(&one, time);
	QString text = QString("%1 vCPU %2: %3")
			       .arg(shown(which->guest), QString::number(which->number),
				    shownAndFreed(moment_describe(&then, time)));

	array_for_each(const stall, each, stalls) {
		blame charged = stall_blame(each);
		const QString culprit = shownAndFreed(stall_culprit_label(each, &charged));
		const QString task =
			each->guest_pid == TASK_UNKNOWN
				? "The vCPU"
				: shownAndFreed(vcpu_guest_task_label(which, each->guest_pid));

		text += QString("\n%1 %2 %3: %4, after the exit %5%6")
				.arg(task, each->end > time ? "loses" : "has just lost",
				     analysis.duration(each->duration),
				     vm_state_name(stall_cause(each)),
				     shownAndFreed(vcpu_exit_reason(which, each->exit)),
				     culprit.isEmpty() ? "" : "; taken by " + culprit);
		blame_clear(&charged);
	}
	return text;
}
