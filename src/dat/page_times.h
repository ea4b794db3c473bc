// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Tells a corrupt timestamp from those of the pages around it. Pages have no checksum, and one
 * time that is too late would drag every later event of its CPU along.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct dat_page {
	uint64_t start, last; /* as stored: the times of its header and of its last event */
	uint32_t offset;      /* in its block */
	bool is_broken;	      /* it ends in a malformed record */
	bool is_stray;
	uint64_t longest_pause; /* before any of its events; only page_times_judge() needs it */
};

/* Whether a block's pages, on their own, are reason to compare them with their neighbours. */
bool page_times_are_odd(const struct dat_page *pages, size_t n);

/* Sets `is_stray` on those of one CPU's consecutive pages whose times cannot be right. Their times
 * are changed. */
void page_times_judge(struct dat_page *pages, size_t n);
