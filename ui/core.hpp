// SPDX-License-Identifier: LGPL-2.1-or-later
/* The C side, for C++. */
#pragma once

#include <event-parse.h>
#include <glib.h>

#include <QString>

extern "C" {
#include "base/array.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "session/drift.h"
#include "session/list.h"
#include "session/open.h"
#include "session/peers.h"
#include "session/prepare.h"
#include "session/vcpus.h"
#include "session/verdict.h"
#include "vm/exits.h"
#include "vm/moment.h"
}

#include <memory>

using TimeRange = struct time_range;
using SessionPtr = std::shared_ptr<session>;

inline bool operator==(const TimeRange &a, const TimeRange &b)
{
	return a.from == b.from && a.to == b.to;
}

/* Text from a trace or a file name, with nothing in it that could not be shown. */
inline QString shown(const char *text)
{
	g_autofree char *escaped = text ? text_escaped(text) : nullptr;

	return QString::fromUtf8(escaped);
}

/* As above, and frees the text. */
inline QString shownAndFreed(char *text)
{
	g_autofree char *owned = text;

	return shown(owned);
}

inline QString shown(const figure &value)
{
	return QString::fromLatin1(value.text).replace(" us", " µs");
}

/* Qt guesses whether a tooltip is markup, so always make it that. */
inline QString plainToolTip(const QString &text)
{
	return "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}
