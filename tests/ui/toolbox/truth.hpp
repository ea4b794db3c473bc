// SPDX-License-Identifier: LGPL-2.1-or-later
/* Expected values, from trace-cmd and from the generators: never from vmshark. */
#pragma once

#include "graph.hpp"

/* A file or folder that a fixture of CMakeLists.txt has made. */
QString generated(const QString &path);

QByteArray contentOf(const QString &path);

/* From "trace-cmd report". */
const Events &reportedEvents(const QString &path);
Times reportedTimes(const QString &path, qint64 shift = 0);

struct ClockSample {
	qint64 guestTime, offset;
};

/* From "trace-cmd dump", by vCPU. */
QVector<QVector<ClockSample>> dumpedSamples(const QString &path);

/* What clock_cases.py expects of a case's "host" or "guest". */
Times caseTimes(const QString &name, const QString &role);

/* What differs, or nothing. */
QString timeFaults(const QString &file, const Times &expected, qint64 tolerance);

/* A time in which a generated vCPU was in one state. */
struct Interval {
	QString guest;
	int vcpu;
	qint64 start, end;
	QString state;
	int hostCpu, holder;

	qint64 length() const { return end - start; }
};

/* A session by vmshark-gen. */
class Generated {
public:
	explicit Generated(const QString &name);

	QString path(const QString &file) const { return _folder + '/' + file; }
	int nEvents() const;

	/* On the host's clock, and on the guest's own. */
	Times trueTimes(const QString &guest) const { return timesIn(guest, TRUE_NS, 0); }
	Times storedTimes(const QString &guest, qint64 shift) const
	{
		return timesIn(guest, STORED, shift);
	}

	/* How the loaded guests differ from the truth, or nothing. */
	QString guestTimeFaults() const;

	QVector<Interval> intervals() const;
	qint64 timeIn(const QStringList &states, const QString &guest, int vcpu, Range range) const;
	const QJsonArray &vcpus() const { return _vcpus; }
	int hostTid(const QString &guest, int vcpu) const;

	/* As "name-pid". */
	QString task(const QString &machineName, int pid) const;

	/* The task that a guest's CPU had, by the switches that trace-cmd reports. */
	int guestPid(const QString &guest, int vcpu, qint64 time) const;

	/* As the dock and the graph should show them. `hostBuffer` holds the KVM events. */
	QStringList vcpuRows() const;
	QString combo(const QString &guest, int vcpu,
		      const QString &hostBuffer = "trace.dat") const;

private:
	enum TruthColumn {
		CPU,
		STORED,
		TRUE_NS
	};

	Times timesIn(const QString &guest, TruthColumn column, qint64 shift) const;
	QJsonObject machine(const QString &name) const;

	QString _folder;
	QJsonArray _files, _vcpus;
};
