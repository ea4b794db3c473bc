// SPDX-License-Identifier: LGPL-2.1-or-later
/* The shim's shortcuts, which are linked in here, give what the libraries' own functions give. */
#include <algorithm>
#include <csetjmp>
#include <cstdarg>
#include <deque>
#include <random>

#include "plugin/kshark.h"

#include <KsPlugins.hpp>

extern "C" {
#include <cmocka.h>

#include "plugin/shim_merge.h"
}

namespace {

constexpr int ROUNDS = 400;

std::mt19937 generator; /* unseeded: the same cases in every run */

int below(int limit)
{
	return int(generator() % limit);
}

template <typename Function> Function *stockOf(Function *ours)
{
	Dl_info symbol;

	assert_true(dladdr(reinterpret_cast<void *>(ours), &symbol) && symbol.dli_sname);

	auto *stock = reinterpret_cast<Function *>(dlsym(RTLD_NEXT, symbol.dli_sname));

	assert_true(stock && stock != ours);
	return stock;
}

/* In order of time, with ties and bursts. */
std::deque<kshark_entry> randomEntries(int n, int span)
{
	std::deque<kshark_entry> entries(n);
	std::vector<int64_t> times;

	while (int(times.size()) < n)
		times.insert(times.end(), below(8) ? 1 : below(40), below(span));
	times.resize(n);
	std::sort(times.begin(), times.end());
	for (int i = 0; i < n; i++)
		entries[i].ts = times[i];
	return entries;
}

std::vector<kshark_entry *> rowsOf(std::deque<kshark_entry> &entries)
{
	std::vector<kshark_entry *> rows;

	rows.reserve(entries.size());
	for (kshark_entry &entry : entries)
		rows.push_back(&entry);
	return rows;
}

void mergeKeepsTheOrder(void **)
{
	for (int round = 0; round < ROUNDS; round++) {
		std::deque<std::deque<kshark_entry>> entries;
		std::vector<std::vector<kshark_entry *>> rows(2 + below(40));
		std::vector<kshark_entry_data_set> sets;
		size_t nRows = 0;

		for (auto &stream : rows) {
			stream = rowsOf(
				entries.emplace_back(randomEntries(below(3) * below(60), 200)));
			sets.push_back({stream.data(), ssize_t(stream.size())});
			nRows += stream.size();
		}

		kshark_entry **ours = streams_merge(sets.data(), sets.size());
		kshark_entry **stock = kshark_merge_data_entries(sets.data(), int(sets.size()));

		assert_memory_equal(ours, stock, nRows * sizeof(void *));
		free(ours);
		free(stock);
	}
}

void timesAreFoundInTheSameRows(void **)
{
	const auto stock = stockOf(kshark_find_entry_by_time);

	for (int round = 0; round < ROUNDS; round++) {
		const int n = 1 + below(2 << below(11)), span = 2 << below(14);
		std::deque<kshark_entry> entries = randomEntries(n, span);
		std::vector<kshark_entry *> rows = rowsOf(entries);

		for (int i = 0; i < 100; i++) {
			const int low = below(n), high = low + below(n - low);
			const int64_t time = below(2) ? below(span + 2) - 1 : entries[below(n)].ts;

			assert_int_equal(kshark_find_entry_by_time(time, rows.data(), low, high),
					 stock(time, rows.data(), low, high));
		}
	}
}

void requestsFindTheSameEntries(void **)
{
	matching_condition_func *const conditions[] = {kshark_match_cpu, kshark_match_pid,
						       kshark_match_event_and_pid,
						       kshark_match_event_and_cpu};
	const auto stockFront = stockOf(kshark_get_entry_front);
	const auto stockBack = stockOf(kshark_get_entry_back);
	int nFound = 0, nHidden = 0, nMissing = 0;

	for (int round = 0; round < ROUNDS; round++) {
		const int n = 1 + below(300), nIds = 1 + below(12);
		std::deque<kshark_entry> entries(n);
		std::vector<kshark_entry *> rows = rowsOf(entries);

		for (kshark_entry &entry : entries) {
			entry.visible = below(2);
			entry.stream_id = below(3);
			entry.event_id = below(nIds);
			entry.cpu = below(nIds);
			entry.pid = below(nIds);
		}
		for (int i = 0; i < 100; i++) {
			const bool back = below(2);
			const size_t first = below(n), count = 1 + below(back ? n : n - first);
			int values[] = {below(nIds), below(nIds)};
			const kshark_entry_request request = {
				nullptr,  first,  count,     conditions[below(4)],
				below(3), values, !below(2), 1};
			ssize_t ours, stock;

			assert_ptr_equal(
				(back ? kshark_get_entry_back
				      : kshark_get_entry_front)(&request, rows.data(), &ours),
				(back ? stockBack : stockFront)(&request, rows.data(), &stock));
			assert_int_equal(ours, stock);
			nFound += ours >= 0;
			nHidden += ours == KS_FILTERED_BIN;
			nMissing += ours == KS_EMPTY_BIN;
		}
	}
	assert_true(nFound && nHidden && nMissing);
}

/* Each field is the entry's place in the container. */
kshark_data_container *containerOf(std::deque<kshark_entry> &entries)
{
	kshark_data_container *container = kshark_init_data_container();

	for (kshark_entry &entry : entries) {
		const ssize_t place = container->size;

		assert_int_equal(kshark_data_container_append(container, &entry, place), place + 1);
	}
	return container;
}

void containersKeepAndSortTheirFields(void **)
{
	for (const int n : {0, 1, 2, 4095, 4096, 4097, 30000})
		for (const bool inOrder : {true, false}) {
			std::deque<kshark_entry> entries = randomEntries(n, 100000);

			if (n && !inOrder)
				entries.back().ts = -1;

			kshark_data_container *container = containerOf(entries);
			std::vector<bool> seen(n);

			kshark_data_container_sort(container);
			assert_true(container->sorted);
			assert_int_equal(container->size, n);
			for (int i = 0; i < n; i++) {
				const kshark_data_field_int64 *field = container->data[i];

				assert_ptr_equal(field->entry, &entries[field->field]);
				assert_true(!i ||
					    container->data[i - 1]->entry->ts <= field->entry->ts);
				seen[field->field] = true;
			}
			assert_int_equal(std::count(seen.begin(), seen.end(), true), n);
			/* A sort may have given back the spare room. */
			assert_int_equal(kshark_data_container_append(container, nullptr, 0),
					 n + 1);
			kshark_free_data_container(container);
		}
}

using Boxes = std::vector<std::pair<std::vector<int>, std::vector<kshark_data_field_int64 *>>>;

Boxes boxesBy(decltype(&eventFieldIntervalPlot) plot, kshark_trace_histo histo,
	      kshark_data_container *starts, kshark_data_container *ends, int rarity)
{
	KsPlot::PlotObjList shapes;
	KsCppArgV argv = {&histo, nullptr, &shapes};
	Boxes boxes;
	const auto every = [](int n) {
		return [n](kshark_data_container *all, ssize_t i) {
			return !(all->data[i]->field % n);
		};
	};
	const auto note = [&](const auto &, const auto &bins, const auto &fields, auto, float) {
		boxes.emplace_back(bins, fields);
		return nullptr;
	};

	plot(&argv, starts, every(rarity), ends, every(rarity + 1), note, {}, 1);
	return boxes;
}

void latencyBoxesAreTheSame(void **)
{
	size_t nBoxes = 0;

	for (int round = 0; round < 10 * ROUNDS; round++) {
		/* A short span puts fields on the edges of the view. */
		const int span = 50 << below(6), rarity = 1 + below(20);
		std::deque<kshark_entry> first = randomEntries(below(2 << below(10)), span);
		std::deque<kshark_entry> second = randomEntries(below(2 << below(10)), span);
		kshark_data_container *starts = containerOf(first);
		kshark_data_container *ends = below(4) ? containerOf(second) : starts;
		kshark_trace_histo histo = {};

		histo.n_bins = 10 + below(100);
		histo.bin_size = 1 + below(span / 40);
		histo.min = below(4) || first.empty() ? below(2 * span) - span / 2 : first[0].ts;
		histo.max = histo.min + histo.n_bins * histo.bin_size;

		const Boxes ours = boxesBy(eventFieldIntervalPlot, histo, starts, ends, rarity);

		assert_true(ours ==
			    boxesBy(stockOf(eventFieldIntervalPlot), histo, starts, ends, rarity));
		nBoxes += ours.size();
		if (ends != starts)
			kshark_free_data_container(ends);
		kshark_free_data_container(starts);
	}
	assert_true(nBoxes > ROUNDS);
}

} // namespace

int main()
{
	const CMUnitTest tests[] = {
		cmocka_unit_test(mergeKeepsTheOrder),
		cmocka_unit_test(timesAreFoundInTheSameRows),
		cmocka_unit_test(requestsFindTheSameEntries),
		cmocka_unit_test(containersKeepAndSortTheirFields),
		cmocka_unit_test(latencyBoxesAreTheSame),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
