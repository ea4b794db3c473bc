// SPDX-License-Identifier: LGPL-2.1-or-later
/* Puts the events of many CPUs in time order, in linear time, on all cores. */
#pragma once

#include "dat/observer.h"

/* Events whose times do not fall. */
struct dat_span {
	const struct dat_event *begin, *end;
};

struct dat_sorter;

struct dat_sorter *dat_sorter_new(void);
void dat_sorter_free(struct dat_sorter *sorter);

/* The first event of the span at or after `ts`; its end if there is none. */
const struct dat_event *dat_span_seek(struct dat_span span, int64_t ts);

/* The part of the span with times in [from, to]. */
struct dat_span dat_span_clip(struct dat_span span, int64_t from, int64_t to);

/*
 * The events of an array of spans, valid until the next call. Equal times keep the order in which
 * they are given. `observers`, an array of struct dat_observer, may be NULL.
 */
struct dat_batch dat_sorter_sort(struct dat_sorter *sorter, const GArray *spans,
				 const GArray *observers);
