// SPDX-License-Identifier: LGPL-2.1-or-later
/* The plugin's C side, for C++. */
#pragma once

#include "core.hpp"
#include "plugin/kshark.h"

extern "C" {
#include "plugin/hooks.h"
#include "plugin/input.h"
#include "plugin/restore.h"
#include "plugin/shim_window.h"
#include "plugin/streams.h"
}
