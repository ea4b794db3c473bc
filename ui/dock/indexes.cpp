// SPDX-License-Identifier: LGPL-2.1-or-later
#include "indexes.hpp"

void Indexes::setAnalysis(const std::shared_ptr<Analysis> &analysis)
{
	if (analysis == _parts.analysis)
		return;
	_job.cancel();
	_parts = {};
	_parts.analysis = analysis;
}

template <typename Add> void Indexes::make(Add add)
{
	if (!_parts.analysis || _job.isRunning())
		return;
	_job.start(
		[add, before = _parts](const progress *proceed) {
			Parts after = before;

			add(after, proceed);
			return after;
		},
		[this](const Parts &after) {
			_parts = after;
			Q_EMIT made();
		});
}

const tally *Indexes::events()
{
	if (!_parts.events)
		make([](Parts &parts, const progress *proceed) {
			parts.events.reset(parts.analysis->countEvents(proceed), tally_free);
		});
	return _parts.events.get();
}

const exit_index *Indexes::exits(unsigned grouping)
{
	if (_parts.exits && _parts.grouping == grouping)
		return _parts.exits.get();
	_parts.exitEvents.reset();
	_parts.exits.reset();
	make([grouping](Parts &parts, const progress *) {
		parts.grouping = grouping;
		parts.exits.reset(exit_index_new(parts.analysis->vcpus(), grouping),
				  exit_index_free);
	});
	return nullptr;
}

const exit_tally *Indexes::exitEvents(unsigned grouping)
{
	if (exits(grouping) && events() && !_parts.exitEvents)
		make([](Parts &parts, const progress *) {
			parts.exitEvents.reset(exit_tally_new(parts.events.get(),
							      parts.analysis->vcpus(),
							      parts.grouping),
					       exit_tally_free);
		});
	return _parts.exitEvents.get();
}
