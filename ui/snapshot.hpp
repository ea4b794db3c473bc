// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What KernelShark has loaded, as plain data. It is copied from the session between loads, so no
 * view holds anything that a load could free.
 */
#pragma once

#include <QMap>
#include <QStringList>
#include <QVector>

#include "core.hpp"

struct LoadedMachine {
	QString name;
	QVector<int> streams; /* by buffer; -1 where there is none */
	int kvmStream = -1;   /* that has its KVM events, or else the top one */
	int host = -1;
	bool isAligned = false;
	TimeRange traced = {0, 0};
	QString manualOffset, manualMap; /* as the user gave them */
};

struct VcpuRow {
	QString guest;
	int vcpu = 0;
	int guestMachine = -1, hostMachine = -1;
	int hostTid = 0; /* 0: unknown */
	QString hostTask, hostCpuList;
	QVector<int> hostCpus;
	const struct vcpu *analysed = nullptr;

	/* Fills in what the host's tasks tell of `hostTid`. */
	void describeThread(const machine *host);
};

inline void VcpuRow::describeThread(const machine *host)
{
	if (!host->tasks)
		return;
	hostTask = shown(dat_tasks_last_name(host->tasks, hostTid));
	hostCpuList = shownAndFreed(dat_tasks_cpu_list(host->tasks, hostTid));
	for (int cpu = 0; cpu < host->file->n_cpus; cpu++)
		if (dat_tasks_ran_on(host->tasks, hostTid, cpu))
			hostCpus.append(cpu);
}

struct Snapshot {
	QString title; /* the reference machine's file */
	QVector<LoadedMachine> machines;
	int reference = -1;
	QVector<VcpuRow> vcpus;
	QMap<int, QVector<dat_loss>> losses; /* by stream */
	QStringList warnings;
	bool isAnalysable = true; /* not once a file has been written over */
	QList<QByteArray> unloadedPeers;
	clock_mode clock = CLOCK_MODE_REFINED;
	/* The same as long as an analysis of the session would be. */
	QString identity;

	int machineOfStream(int stream) const
	{
		for (int i = 0; i < machines.size(); i++)
			if (machines[i].streams.contains(stream))
				return i;
		return -1;
	}

	bool hasGuests() const { return !vcpus.isEmpty(); }
};

/* These read the session: call them only from a load, or while there is none. */
Snapshot takeSnapshot();
QString takeIdentity();

/* Looks whether a file has changed, which is damage too. */
unsigned countDamage();
