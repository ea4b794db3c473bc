// SPDX-License-Identifier: LGPL-2.1-or-later
#include "snapshot.hpp"

#include "core.hpp"

namespace {

VcpuRow vcpuRow(const session *all, const machine *guest, int vcpu)
{
	const machine *host = guest->host;
	VcpuRow row;

	row.guest = shown(guest->name);
	row.vcpu = vcpu;
	row.hostTid = machine_vcpu_thread(guest, vcpu);
	row.problem = shownAndFreed(session_sync_problem(all, guest));
	if (!row.hostTid || !host->tasks)
		return row;
	row.hostTask = shown(dat_tasks_name(host->tasks, row.hostTid));
	row.hostCpuList = shownAndFreed(dat_tasks_cpu_list(host->tasks, row.hostTid));
	for (int cpu = 0; cpu < host->file->n_cpus; cpu++)
		if (dat_tasks_ran_on(host->tasks, row.hostTid, cpu))
			row.hostCpus.append(cpu);

	const Combo combo = {streams_find(guest, nullptr), vcpu,
			     streams_find(host, host->census.kvm_buffer), row.hostTid};

	if (combo.guestStream >= 0 && combo.hostStream >= 0 && vcpu < guest->file->n_cpus)
		row.combo = combo;
	return row;
}

QVector<DriftPoint> takePoints(GArray *array)
{
	g_autoptr(GArray) owned = array;
	QVector<DriftPoint> points;

	array_for_each(const drift_point, point, owned)
		points.append({point->time, point->offset});
	return points;
}

GuestDrift guestDrift(const session *all, const machine *guest)
{
	GuestDrift drift;

	drift.name = shown(guest->name);
	drift.summary = shownAndFreed(drift_summary(all, guest));
	drift.inTicks = guest->in_ticks;
	for (int vcpu = 0; vcpu < guest->file->n_cpus; vcpu++)
		drift.vcpus.append({takePoints(drift_samples(all, guest, vcpu)),
				    takePoints(drift_applied(all, guest, vcpu))});
	return drift;
}

} // namespace

Snapshot takeSnapshot()
{
	const session *all = streams_linked_session();
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) peerWarnings = g_ptr_array_new_with_free_func(g_free);
	Snapshot snapshot;

	if (!all->reference)
		return snapshot;
	snapshot.title = shown(all->reference->file->path);
	snapshot.hostStream = streams_find(all->reference, nullptr);
	snapshot.rawClock = all->options.clock == CLOCK_MODE_RAW;
	ptr_array_for_each(const machine, each, all->machines) {
		ptr_array_for_each(const dat_buffer, buffer, each->file->buffers)
			snapshot.streams.append(streams_find(each, buffer));
		for (int vcpu = 0; vcpu < machine_n_vcpus(each); vcpu++)
			snapshot.vcpus.append(vcpuRow(all, each, vcpu));
		if (each->role == MACHINE_GUEST)
			snapshot.drifts.append(guestDrift(all, each));
	}
	snapshot.streams.removeAll(-1);

	session_add_warnings(all, warnings);
	ptr_array_for_each(const char, warning, warnings)
		snapshot.warnings.append(shown(warning));
	ptr_array_for_each(const char, warning, streams_warnings())
		snapshot.warnings.append(shown(warning));

	g_autoptr(GPtrArray) peers = peers_beside(all->machines, peerWarnings);

	ptr_array_for_each(const machine, peer, peers)
		snapshot.unloadedPeers.append(peer->file->path);
	return snapshot;
}
