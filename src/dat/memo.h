// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Remembers the text that was made for a record. Nine events in ten repeat an earlier one byte for
 * byte, and finding that takes a twentieth of the time that printing does. For one thread at a
 * time.
 */
#pragma once
#include "dat/block.h"

struct dat_text {
	const char *text;
	uint32_t length;
	uint32_t note; /* for the caller */
};

struct dat_memo;

struct dat_memo *dat_memo_new(void);
void dat_memo_free(struct dat_memo *memo);

/*
 * What was kept for an event of the same file, id and fields; NULL if nothing was. It is valid
 * until the next dat_memo_keep().
 */
const struct dat_text *dat_memo_find(const struct dat_memo *memo, const struct dat_event *event);

/* Copies the text. Others may be dropped, to keep memory bounded. */
void dat_memo_keep(struct dat_memo *memo, const struct dat_event *event, struct dat_text text);
