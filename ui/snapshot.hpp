// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * What the views show, as plain data. It is copied from the session between loads, so no view
 * holds anything that a load could free.
 */
#pragma once

#include <QStringList>
#include <QVector>

#include <optional>

#include "plot/drift_data.hpp"
#include "stock.hpp"

struct VcpuRow {
	QString guest;
	int vcpu = 0;
	int hostTid = 0; /* 0: unknown */
	QString hostTask, hostCpuList;
	QVector<int> hostCpus;
	QString problem;	    /* why the guest is not on the host's clock */
	std::optional<Combo> combo; /* none unless both sides are loaded and known */
};

struct Snapshot {
	QString title; /* the reference machine's file */
	QVector<int> streams;
	int hostStream = -1;
	QVector<VcpuRow> vcpus;
	QVector<GuestDrift> drifts;
	QStringList warnings;
	QList<QByteArray> unloadedPeers;
	bool rawClock = false;
};

/* Only while nothing is being loaded. */
Snapshot takeSnapshot();
