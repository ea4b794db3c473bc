// SPDX-License-Identifier: LGPL-2.1-or-later
/* What is known about the real recording in tests/data/two-guests, from how it was made. */
#pragma once

#include "scenario.hpp"

namespace sample {

inline const QString HOST = "trace.dat", GUEST1 = "trace-guest1.dat", GUEST2 = "trace-guest2.dat";
inline const QStringList FILES = {HOST, GUEST1, GUEST2};
constexpr int N_HOST_EVENTS = 107600, N_GUEST1_EVENTS = 9661, N_GUEST2_EVENTS = 10431;
constexpr int N_EVENTS = N_HOST_EVENTS + N_GUEST1_EVENTS + N_GUEST2_EVENTS;

inline const QStringList VCPU_ROWS = {
	"guest1 | 0 | CPU 0/KVM-168 | 1-2",
	"guest1 | 1 | CPU 1/KVM-169 | 1-2",
	"guest2 | 0 | CPU 0/KVM-217 | 1-2",
	"guest2 | 1 | CPU 1/KVM-218 | 1-2",
};

QStringList combos();
QString path(const QString &file);

/* How far a file's raw clock is behind the host's. */
qint64 lag(const QString &file);

/* How the loaded times differ from trace-cmd's, or nothing. */
QString timeFaults(Clock clock = Clock::HOST, const QStringList &files = FILES);

/* Among the events that trace-cmd reports in all files. */
int count(const std::function<bool(const Event &)> &test);

} // namespace sample
