// SPDX-License-Identifier: LGPL-2.1-or-later
/* The choice of clock, in the dock and in the drift window. */
#pragma once

#include <QComboBox>

#include "core.hpp"

class ClockBox : public QComboBox {
	Q_OBJECT

public:
	ClockBox()
	{
		setObjectName("clock");
		addItems({"Clock: refined", "Clock: recorded", "Clock: raw"});
		setToolTip(
			"refined: on the host's clock, checked against the events and corrected where they object\n"
			"recorded: on the host's clock, by the samples in the files alone\n"
			"raw: each machine on its own clock");
		connect(this, qOverload<int>(&QComboBox::currentIndexChanged), this,
			[this](int index) { Q_EMIT clockWanted(clock_mode(index)); });
	}

	void showClock(clock_mode mode, bool hasGuests)
	{
		const QSignalBlocker quiet(this);

		setCurrentIndex(mode);
		setEnabled(hasGuests);
	}

Q_SIGNALS:
	void clockWanted(clock_mode mode);
};
