// SPDX-License-Identifier: LGPL-2.1-or-later
/* Expected values, from trace-cmd and from the generators: never from vmshark. */
#pragma once

#include "event.hpp"

/* A file or folder that a fixture of CMakeLists.txt has made. */
QString generated(const QString &path);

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

/* A session by vmshark-gen. */
class Generated {
public:
	explicit Generated(const QString &name);

	QString path(const QString &file) const { return _folder + '/' + file; }
	int nEvents() const;

	/* How the loaded guests differ from the truth, or nothing. */
	QString guestTimeFaults() const;

	/* As the dock and the graph should show them. `hostBuffer` holds the KVM events. */
	QStringList vcpuRows() const;
	QString combo(const QString &guest, int vcpu,
		      const QString &hostBuffer = "trace.dat") const;

private:
	QJsonObject machine(const QString &name) const;

	QString _folder;
	QJsonArray _files, _vcpus;
};
