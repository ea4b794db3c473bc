// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * The vCPUs of a session that nothing else uses, so that no load can change or free what the views
 * read. It is made on another thread, and after that only read.
 */
#pragma once

#include <QMap>
#include <QStringList>

#include "core.hpp"

extern "C" {
#include "overhead/estimate.h"
#include "overhead/exit_tally.h"
}

class Analysis : public std::enable_shared_from_this<Analysis> {
public:
	/* Null if it was cancelled. */
	static std::shared_ptr<Analysis> make(const SessionPtr &own, const progress *proceed);

	Analysis(SessionPtr own, GPtrArray *vcpus);
	Analysis(const Analysis &) = delete;
	Analysis &operator=(const Analysis &) = delete;
	~Analysis();

	const GPtrArray *vcpus() const { return _vcpus; }
	int nVcpus() const { return int(_vcpus->len); }
	const vcpu *vcpuAt(int index) const { return static_cast<vcpu *>(_vcpus->pdata[index]); }

	/* The place in the session, which is the same in the one that KernelShark has loaded. */
	int machineIndex(const void *machine) const;

	/* The part of a range in which the host was traced. */
	TimeRange clipped(TimeRange range) const;

	QString duration(int64_t ns) const;
	QString time(int64_t time) const;
	bool inTicks() const { return _session->reference->in_ticks; }
	QStringList advice() const;

	/* About a guest's clock; empty if there is none. */
	QString doubt(int machineIndex) const { return _doubts.value(machineIndex); }

	/* A further pass over the host, on any thread. Null if it was cancelled. */
	tally *countEvents(const progress *proceed) const
	{
		return tally_new(_session.get(), _vcpus, proceed);
	}

	QStringList overheadWarnings(const calibration &costs, const QByteArray &path,
				     const tally *events) const;

private:
	SessionPtr _session;
	GPtrArray *_vcpus;
	QMap<int, QString> _doubts;
};
