// SPDX-License-Identifier: LGPL-2.1-or-later
/* Finds a time in a CPU's data without reading what lies before it. */
#pragma once
#include "dat/block.h"

/*
 * A block from which on reading gives the events at or after `time` just as reading from the first
 * does. That is the first itself where times are seen not to rise. A leap back that no merge
 * has met yet, and that the search does not hit, goes unnoticed.
 */
uint32_t dat_cpu_seek(const struct dat_source *source, const struct dat_cpu *cpu, int64_t time);
