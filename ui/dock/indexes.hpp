// SPDX-License-Identifier: LGPL-2.1-or-later
/* What only some of the dock's figures need. It is large, so it is made on demand, in the
 * background. */
#pragma once

#include "../analysis.hpp"
#include "../job.hpp"

class Indexes : public QObject {
	Q_OBJECT

public:
	void setAnalysis(const std::shared_ptr<Analysis> &analysis);

	/* Each is null until it is made. Asking starts that, and made() tells when to ask again. */
	const tally *events();
	const exit_index *exits(unsigned grouping);
	const exit_tally *exitEvents(unsigned grouping);

Q_SIGNALS:
	void made();

private:
	/* The others point into the analysis, but none looks at it as it is freed. */
	struct Parts {
		std::shared_ptr<Analysis> analysis;
		std::shared_ptr<tally> events;
		unsigned grouping = 0;
		std::shared_ptr<exit_index> exits;
		std::shared_ptr<exit_tally> exitEvents;
	};

	/* `add(parts, progress)` runs on another thread, unless something is being made already. */
	template <typename Add> void make(Add add);

	Parts _parts;
	Job _job;
};
