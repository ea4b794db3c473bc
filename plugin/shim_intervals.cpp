// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Part of the shim: the latency boxes of a task's plot. At each paint, stock tests every switch and
 * wake-up in view, though it uses only the last match in each bin. It gets just those.
 */
#include <algorithm>

#include "kshark.h"

#pragma GCC visibility push(default)
#include <KsPlugins.hpp>
#pragma GCC visibility pop

namespace {

using Field = kshark_data_field_int64;

class LastMatches {
public:
	LastMatches(kshark_trace_histo *histo, kshark_data_container *all,
		    const IsApplicableFunc &matches)
		: _histo(histo)
	{
		if (!all->sorted)
			kshark_data_container_sort(all);

		const auto [first, last] = rangeInView(all);
		const ssize_t perBin = (last - first) / std::max(histo->n_bins, 1) + 1;

		_fields.push_back(&_after);
		for (ssize_t i = last; i >= first; i--)
			if (matches(all, i) && binOf(all->data[i]) >= 0) {
				_fields.push_back(all->data[i]);
				i = firstInSameBin(all->data, first, i, perBin);
			}
		_fields.push_back(&_before);
		std::reverse(_fields.begin(), _fields.end());
		container = {_fields.data(), ssize_t(_fields.size()), 0, true};
	}

	kshark_data_container container;

private:
	/* Negative outside the view. */
	int binOf(const Field *field) const { return ksmodel_get_bin(_histo, field->entry); }

	/* By libkshark's search, as in stock: it decides about fields that lie on an edge. */
	std::pair<ssize_t, ssize_t> rangeInView(const kshark_data_container *all) const
	{
		const ssize_t end = all->size - 1;
		ssize_t first = kshark_find_entry_field_by_time(_histo->min, all->data, 0, end);

		if (first == BSEARCH_ALL_SMALLER)
			return {0, -1};
		first = std::max<ssize_t>(first, 0);

		const ssize_t last =
			kshark_find_entry_field_by_time(_histo->max, all->data, first, end);

		return {first, last == BSEARCH_ALL_SMALLER ? end : last};
	}

	ssize_t firstInSameBin(Field *const *fields, ssize_t first, ssize_t at, ssize_t step) const
	{
		const int bin = binOf(fields[at]);
		const auto isEarlier = [&](const Field *field) { return binOf(field) != bin; };

		for (; at - step >= first && !isEarlier(fields[at - step]); step *= 2)
			at -= step;
		return std::partition_point(fields + std::max(first, at - step), fields + at,
					    isEarlier) -
		       fields;
	}

	static kshark_entry entryAt(int64_t time)
	{
		kshark_entry entry = {};

		entry.ts = time;
		return entry;
	}

	kshark_trace_histo *_histo;
	std::vector<Field *> _fields;

	/* With these at the ends, stock's search for the range leaves none of the others out. */
	kshark_entry _earliest = entryAt(INT64_MIN), _latest = entryAt(INT64_MAX);
	Field _before = {&_earliest, 0}, _after = {&_latest, 0};
};

} // namespace

// NOLINTBEGIN(performance-unnecessary-value-param): the parameters are stock's.
void eventFieldIntervalPlot(KsCppArgV *argvCpp, kshark_data_container *dataEvtA,
			    IsApplicableFunc checkFieldA, kshark_data_container *dataEvtB,
			    IsApplicableFunc checkFieldB, pluginShapeFunc makeShape,
			    KsPlot::Color col, float size)
{
	if (!dataEvtA->size || !dataEvtB->size)
		return;

	Dl_info self;

	dladdr(reinterpret_cast<void *>(eventFieldIntervalPlot), &self);

	const auto stock = reinterpret_cast<decltype(&eventFieldIntervalPlot)>(
		dlsym(RTLD_NEXT, self.dli_sname));
	const auto always = [](kshark_data_container *, ssize_t) { return true; };
	LastMatches starts(argvCpp->_histo, dataEvtA, checkFieldA);
	LastMatches ends(argvCpp->_histo, dataEvtB, checkFieldB);

	stock(argvCpp, &starts.container, always, &ends.container, always, std::move(makeShape),
	      col, size);
}
// NOLINTEND(performance-unnecessary-value-param)
