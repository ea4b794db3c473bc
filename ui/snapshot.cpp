// SPDX-License-Identifier: LGPL-2.1-or-later
#include "snapshot.hpp"

#include "input.hpp"

namespace {

int indexOf(const session *all, const machine *wanted)
{
	guint index;

	return g_ptr_array_find(all->machines, wanted, &index) ? int(index) : -1;
}

LoadedMachine loadedMachine(const session *all, const machine *source)
{
	const manual_alignment &manual = source->manual;
	LoadedMachine loaded;
	QStringList tids;

	loaded.name = shown(source->name);
	ptr_array_for_each(const dat_buffer, buffer, source->file->buffers)
		loaded.streams << streams_find(source, buffer);
	loaded.kvmStream = streams_find(source, source->kvm_buffer);
	loaded.host = indexOf(all, source->host);
	loaded.isAligned = machine_is_aligned(source);
	loaded.traced = {source->census.first_ts, source->census.last_ts};
	if (manual.has_offset)
		loaded.manualOffset = QString::number(manual.offset);
	for (guint i = 0; manual.tids && i < manual.tids->len; i++)
		tids << QString::number(g_array_index(manual.tids, int32_t, i));
	loaded.manualMap = tids.join(',');
	return loaded;
}

VcpuRow vcpuRow(const session *all, const machine *guest, int vcpu)
{
	VcpuRow row;

	row.guest = shown(guest->name);
	row.vcpu = vcpu;
	row.guestMachine = vcpu < guest->file->n_cpus ? indexOf(all, guest) : -1;
	row.hostMachine = indexOf(all, guest->host);
	row.hostTid = machine_vcpu_thread(guest, vcpu);
	if (row.hostTid)
		row.describeThread(guest->host);
	return row;
}

QStringList warningsOf(const session *all)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
	QStringList texts;

	session_add_warnings(all, warnings);
	ptr_array_for_each(const char, warning, warnings)
		texts << shown(warning);
	ptr_array_for_each(const char, warning, streams_warnings())
		texts << shown(warning);
	return texts;
}

} // namespace

QString takeIdentity()
{
	const session *all = streams_linked_session();
	QString identity = all->reference ? QString::number(all->options.clock) : QString();

	ptr_array_for_each(const machine, each, all->machines) {
		const LoadedMachine loaded = loadedMachine(all, each);

		identity += QString(" %1 %2 %3")
				    .arg(each->serial)
				    .arg(loaded.manualOffset, loaded.manualMap);
	}
	return identity;
}

unsigned countDamage()
{
	unsigned count = 0;

	ptr_array_for_each(const machine, each, streams_session()->machines) {
		dat_file_check_changed(each->file);
		count += each->file->damage->len;
	}
	return count;
}

Snapshot takeSnapshot()
{
	const session *all = streams_linked_session();
	g_autoptr(GPtrArray) peerWarnings = g_ptr_array_new_with_free_func(g_free);
	Snapshot snapshot;

	if (!all->reference)
		return snapshot;
	snapshot.title = shown(all->reference->file->path);
	snapshot.reference = indexOf(all, all->reference);
	snapshot.clock = all->options.clock;
	snapshot.identity = takeIdentity();
	ptr_array_for_each(const machine, each, all->machines) {
		snapshot.machines << loadedMachine(all, each);
		for (int vcpu = 0; vcpu < machine_n_vcpus(each); vcpu++)
			snapshot.vcpus << vcpuRow(all, each, vcpu);
	}
	for (int sd = 0; sd <= streams_last(); sd++)
		if (const stream *ours = stream_of(kshark_get_data_stream(kshark_current(), sd)))
			array_for_each(const dat_loss, loss, ours->losses)
				snapshot.losses[sd] << *loss;
	snapshot.warnings = warningsOf(all);

	g_autoptr(GPtrArray) peers = peers_beside(all->machines, peerWarnings);

	ptr_array_for_each(const machine, peer, peers)
		snapshot.unloadedPeers.append(peer->file->path);
	return snapshot;
}
