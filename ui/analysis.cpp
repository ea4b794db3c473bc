// SPDX-License-Identifier: LGPL-2.1-or-later
#include "analysis.hpp"

#include <malloc.h>

std::shared_ptr<Analysis> Analysis::make(const SessionPtr &own, const progress *proceed)
{
	GPtrArray *vcpus = session_vcpus(own.get(), WANT_EXITS | WANT_TIMELINES, proceed);

	if (!vcpus)
		return nullptr;
	vcpus_index(vcpus);
	malloc_trim(0);
	return std::make_shared<Analysis>(own, vcpus);
}

Analysis::Analysis(SessionPtr own, GPtrArray *vcpus) : _session(std::move(own)), _vcpus(vcpus)
{
	ptr_array_for_each(const machine, each, _session->machines) {
		if (each->role != MACHINE_GUEST)
			continue;

		verdict judged = verdict_of(_session.get(), each);

		if (judged.in_doubt)
			_doubts[machineIndex(each)] = shown(judged.sentence);
		verdict_clear(&judged);
	}
}

Analysis::~Analysis()
{
	g_ptr_array_unref(_vcpus);
}

int Analysis::machineIndex(const void *machine) const
{
	guint index;

	return g_ptr_array_find(_session->machines, machine, &index) ? int(index) : -1;
}

TimeRange Analysis::clipped(TimeRange range) const
{
	const TimeRange all = session_range(_session.get());
	const int64_t from = std::clamp(range.from, all.from, all.to);

	return {from, std::clamp(range.to, from, all.to)};
}

QString Analysis::duration(int64_t ns) const
{
	return shown(duration_figure(ns, inTicks()));
}

QString Analysis::time(int64_t time) const
{
	char text[TIME_TEXT_SIZE];
	const QString exact = time_format(time, inTicks(), text);

	/* To the microsecond, as KernelShark's list has it. */
	return inTicks() ? exact : exact.chopped(3);
}

static QStringList shownLines(const GPtrArray *lines)
{
	QStringList texts;

	ptr_array_for_each(const char, line, lines)
		texts << shown(line);
	return texts;
}

QStringList Analysis::advice() const
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

	if (_session->reference->role == MACHINE_HOST)
		session_add_advice(_session.get(), lines);
	return shownLines(lines);
}

QStringList Analysis::overheadWarnings(const calibration &costs, const QByteArray &path,
				       const tally *events) const
{
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

	estimate_add_warnings(&costs, path.constData(), _session.get(), events, lines);
	return shownLines(lines);
}
