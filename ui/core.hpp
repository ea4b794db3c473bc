// SPDX-License-Identifier: LGPL-2.1-or-later
/* The C side, for C++. */
#pragma once

#include <glib.h>

#include <QString>

#include "plugin/kshark.h"

extern "C" {
#include "base/array.h"
#include "base/files.h"
#include "base/text.h"
#include "plugin/hooks.h"
#include "plugin/streams.h"
#include "session/drift.h"
#include "session/list.h"
#include "session/peers.h"
}

/* Text from a trace or a file name, with nothing in it that could not be shown. */
inline QString shown(const char *text)
{
	g_autofree char *escaped = text_escaped(text);

	return QString::fromUtf8(escaped);
}

/* As above, and frees the text. */
inline QString shownAndFreed(char *text)
{
	g_autofree char *owned = text;

	return owned ? shown(owned) : QString();
}
