// SPDX-License-Identifier: LGPL-2.1-or-later
/* Okabe and Ito's colours, which stay apart for colour-blind readers, on light and dark alike. */
#pragma once

#include <QPalette>

#include "core.hpp"

inline QColor seriesColor(int index)
{
	static constexpr QRgb colors[] = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
					  0xe69f00, 0x56b4e9, 0x8f8f3d};

	return colors[index % std::size(colors)];
}

/* Between the background, at 0, and the text. */
inline QColor neutralColor(const QPalette &palette, double strength)
{
	const QColor &base = palette.color(QPalette::Base), &text = palette.color(QPalette::Text);
	const auto mix = [strength](int from, int to) {
		return int(from + (to - from) * strength);
	};

	return {mix(base.red(), text.red()), mix(base.green(), text.green()),
		mix(base.blue(), text.blue())};
}

inline QColor stateColor(int state, const QPalette &palette)
{
	switch (state) {
	case STATE_GUEST:
		return 0x009e73;
	case STATE_KERNEL:
	case STATE_OUTSIDE:
		return 0x0072b2;
	case STATE_USER:
		return 0x56b4e9;
	case STATE_POLLING:
		return 0xf0e442;
	case STATE_PREEMPTED:
		return 0xd55e00;
	case STATE_WAITING:
		return 0xe69f00;
	case STATE_BLOCKED:
		return 0xcc79a7;
	case STATE_IDLE:
		return neutralColor(palette, 0.12);
	default:
		return neutralColor(palette, 0.55);
	}
}

/* From the bottom, or the left, of a stack. */
constexpr vm_state STACKED_STATES[] = {STATE_GUEST,	STATE_KERNEL,  STATE_OUTSIDE, STATE_USER,
				       STATE_PREEMPTED, STATE_WAITING, STATE_BLOCKED, STATE_POLLING,
				       STATE_IDLE,	STATE_UNKNOWN};
