// SPDX-License-Identifier: LGPL-2.1-or-later
/*
 * Part of the shim: the searches of rows that every paint makes for each bin of each plot. These
 * narrow the range quickly, and leave the answer to libkshark.
 */
#include <dlfcn.h>
#include <pthread.h>

#include "kshark.h"

#define PREFETCH_DISTANCE 24

typedef const struct kshark_entry *entry_search(const struct kshark_entry_request *,
						struct kshark_entry **, ssize_t *);

/* Too often called to be looked up each time. */
static struct {
	entry_search *front, *back;
	ssize_t (*by_time)(int64_t, struct kshark_entry **, size_t, size_t);
	matching_condition_func *match_cpu, *match_pid, *match_event_and_pid;
} stock;

static void stock_find(void)
{
	stock.front = dlsym(RTLD_NEXT, "kshark_get_entry_front");
	stock.back = dlsym(RTLD_NEXT, "kshark_get_entry_back");
	stock.by_time = dlsym(RTLD_NEXT, "kshark_find_entry_by_time");
	stock.match_cpu = dlsym(RTLD_DEFAULT, "kshark_match_cpu");
	stock.match_pid = dlsym(RTLD_DEFAULT, "kshark_match_pid");
	stock.match_event_and_pid = dlsym(RTLD_DEFAULT, "kshark_match_event_and_pid");
}

static void stock_prepare(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, stock_find);
}

/* How many of n rows come before the first that has this CPU, or this pid, in the stream. */
static inline size_t count_others(struct kshark_entry *const *row, size_t n, ssize_t direction,
				  int sd, bool by_cpu, int id)
{
	size_t i = 0;

	for (; i < n; i++, row += direction) {
		if (i + PREFETCH_DISTANCE < n)
			__builtin_prefetch(&row[PREFETCH_DISTANCE * direction]->cpu);
		/* One branch, which is rarely taken. */
		if (!(((by_cpu ? (*row)->cpu : (*row)->pid) ^ id) | ((*row)->stream_id ^ sd)))
			break;
	}
	return i;
}

/* Stock calls the condition through a pointer for each row. The last row is always left to it. */
static inline struct kshark_entry_request narrowed(const struct kshark_entry_request *request,
						   struct kshark_entry **data, ssize_t direction)
{
	struct kshark_entry_request rest = *request;
	/* Backwards, a request may reach beyond the first row. */
	const size_t n = direction < 0 && rest.n > rest.first ? rest.first + 1 : rest.n;
	struct kshark_entry *const *first = data + rest.first;
	size_t n_skipped = 0;

	if ((ssize_t)rest.n < 2)
		return rest;
	if (rest.cond == stock.match_cpu)
		n_skipped = count_others(first, n - 1, direction, rest.sd, true, rest.values[0]);
	else if (rest.cond == stock.match_pid)
		n_skipped = count_others(first, n - 1, direction, rest.sd, false, rest.values[0]);
	else if (rest.cond == stock.match_event_and_pid)
		n_skipped = count_others(first, n - 1, direction, rest.sd, false, rest.values[1]);
	rest.first += n_skipped * direction;
	rest.n -= n_skipped;
	return rest;
}

PLUGIN_EXPORT const struct kshark_entry *
kshark_get_entry_front(const struct kshark_entry_request *req, struct kshark_entry **data,
		       ssize_t *index)
{
	stock_prepare();

	const struct kshark_entry_request rest = narrowed(req, data, 1);

	return stock.front(&rest, data, index);
}

PLUGIN_EXPORT const struct kshark_entry *
kshark_get_entry_back(const struct kshark_entry_request *req, struct kshark_entry **data,
		      ssize_t *index)
{
	stock_prepare();

	const struct kshark_entry_request rest = narrowed(req, data, -1);

	return stock.back(&rest, data, index);
}

/* The model looks for each bin's first row from the last bin's to the very end, though it is near.
 */
PLUGIN_EXPORT ssize_t kshark_find_entry_by_time(int64_t time, struct kshark_entry **data_rows,
						size_t l, size_t h)
{
	stock_prepare();
	if (l >= h || time <= data_rows[l]->ts || time > data_rows[h]->ts)
		return stock.by_time(time, data_rows, l, h);

	const uint64_t start = data_rows[l]->ts;
	const double share = (double)(time - start) / (double)(data_rows[h]->ts - start);
	size_t step = (size_t)(share * (double)(h - l) / 2) + 1;

	for (; l + step < h && data_rows[l + step]->ts < time; step += step / 2 + 1)
		l += step;
	return stock.by_time(time, data_rows, l, l + step < h ? l + step : h);
}
