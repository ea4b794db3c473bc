// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * KernelShark fills its list on one core before it says that a load is over. An analysis that
 * starts on the loading thread is ready by then, and the graph need be painted only once.
 */
#pragma once

#include <atomic>
#include <future>

#include "analysis.hpp"

class HeadStart {
public:
	explicit HeadStart(const SessionPtr &own)
		: _result(std::async(std::launch::async, [this, own] {
			  const progress proceed = {
				  [](void *cancelled, const machine *, double) {
					  return !*static_cast<std::atomic_bool *>(cancelled);
				  },
				  &_cancelled};

			  return Analysis::make(own, &proceed);
		  }))
	{
	}

	~HeadStart() { _cancelled = true; }

	/* Null if `proceed` says to stop first. */
	std::shared_ptr<Analysis> await(const progress *proceed)
	{
		using namespace std::chrono_literals;

		while (_result.wait_for(10ms) != std::future_status::ready)
			_cancelled = _cancelled || !proceed->report(proceed->context, nullptr, 0);
		return _result.get();
	}

private:
	std::atomic_bool _cancelled{false};
	std::future<std::shared_ptr<Analysis>> _result;
};
