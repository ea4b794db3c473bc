// SPDX-License-Identifier: LGPL-2.1-or-later
#include "dat/page_times.h"

#include <glib.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/vector.h"

/* In nanoseconds, or ticks. The kernel's own steps back are far below this millisecond. */
#define MAX_FALL (UINT64_C(1) << 20)
/* A jump of 4 ms, if it is most of its block's span, may be a fault at the block's edge. */
#define ODD_JUMP (UINT64_C(1) << 22)
/* No recording has 13 days between neighbouring pages, */
#define ABSURD_DISTANCE (UINT64_C(1) << 50)
/* and none starts at time 0 to go on seconds later. */
#define FAR_FROM_ZERO (UINT64_C(1) << 32)
/* With more pages out of order, it is the clock that has stepped back. */
#define MAX_DISORDERED 4

static bool falls(uint64_t from, uint64_t to)
{
	return from > to && from - to > MAX_FALL;
}

static bool any_falls(const struct dat_page *pages, size_t n)
{
	const struct dat_page *before = NULL;

	for (const struct dat_page *page = pages; page < pages + n; page++) {
		if (page->is_stray)
			continue;
		if (before && falls(before->last, page->start))
			return true;
		before = page;
	}
	return false;
}

bool page_times_are_odd(const struct dat_page *pages, size_t n)
{
	uint64_t jump = 0;

	if (n <= 1)
		return n;
	for (size_t i = 0; i < n; i++)
		jump = MAX(jump, pages[i].last -
					 MIN(pages[i].last, i ? pages[i - 1].last : pages->start));
	return any_falls(pages, n) ||
	       (jump > ODD_JUMP && jump > (pages[n - 1].last - pages->start) / 2);
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return MAX(a, b) - MIN(a, b);
}

/* Of two middle times the lower counts, as garbage is mostly huge; unless that one is 0. */
static void reject_absurd(struct dat_page *pages, size_t n)
{
	g_autofree uint64_t *times = g_new(uint64_t, n);

	for (size_t i = 0; i < n; i++)
		times[i] = pages[i].start;
	qsort(times, n, sizeof(*times), compare_int64);

	const uint64_t lower = times[(n - 1) / 2], upper = times[n / 2];
	const uint64_t middle = lower || upper > ABSURD_DISTANCE ? lower : upper;

	for (struct dat_page *page = pages; page < pages + n; page++)
		page->is_stray =
			distance(page->start, middle) > ABSURD_DISTANCE ||
			distance(page->last, middle) > ABSURD_DISTANCE ||
			(!page->start && middle > FAR_FROM_ZERO && page->last < FAR_FROM_ZERO);
}

/* For each page, how long a sequence in order can be that ends there; `backwards`, that starts. */
static size_t *sequence_lengths(struct dat_page *const *pages, size_t n, bool backwards)
{
	g_autofree uint64_t *ends = g_new(uint64_t, n);
	size_t *lengths = g_new(size_t, n), longest = 0;

	for (size_t step = 0; step < n; step++) {
		const size_t page = backwards ? n - 1 - step : step;
		const uint64_t time = backwards ? ~pages[page]->start : pages[page]->start;
		const size_t place = PARTITION_POINT(i, 0, longest, ends[i] <= time);

		ends[place] = time;
		lengths[page] = place + 1;
		longest = MAX(longest, place + 1);
	}
	return lengths;
}

/* Keeps the pages that every longest sequence in order has. False if too many would go. */
static bool reject_disordered(struct dat_page *const *pages, size_t n)
{
	g_autofree size_t *up_to = sequence_lengths(pages, n, false);
	g_autofree size_t *from = sequence_lengths(pages, n, true);
	g_autofree size_t *rivals = g_new0(size_t, n + 1);
	size_t longest = 0, n_kept = 0;

	for (size_t i = 0; i < n; i++)
		longest = MAX(longest, up_to[i]);
	for (size_t i = 0; i < n; i++)
		rivals[up_to[i]] += up_to[i] + from[i] - 1 == longest;
	for (size_t place = 1; place <= longest; place++)
		n_kept += rivals[place] == 1;
	if (n - n_kept > MAX_DISORDERED)
		return false;
	for (size_t i = 0; i < n; i++)
		pages[i]->is_stray = up_to[i] + from[i] - 1 < longest || rivals[up_to[i]] > 1;
	return true;
}

static GPtrArray *kept_pages(struct dat_page *pages, size_t n)
{
	GPtrArray *kept = g_ptr_array_new();

	for (size_t i = 0; i < n; i++)
		if (!pages[i].is_stray)
			g_ptr_array_add(kept, &pages[i]);
	return kept;
}

/* Either of two pages that overlap can be wrong, unless the first also passes the third. */
static void reject_overlapping(struct dat_page *const *pages, size_t n)
{
	for (size_t i = 0; i + 1 < n; i++) {
		if (!falls(pages[i]->last, pages[i + 1]->start))
			continue;
		pages[i]->is_stray = true;
		pages[i + 1]->is_stray =
			pages[i]->last <= (i + 2 < n ? pages[i + 2]->start : pages[i + 1]->last);
	}
}

/* How far time moves on with a page: in it, and in any pause before it. */
static uint64_t advance_of(struct dat_page *const *pages, size_t i)
{
	const uint64_t from = i ? MIN(pages[i - 1]->last, pages[i]->start) : pages[i]->start;

	return pages[i]->last - MIN(from, pages[i]->last);
}

static uint64_t usual_advance(struct dat_page *const *pages, size_t n)
{
	g_autofree uint64_t *advances = g_new(uint64_t, n);

	for (size_t i = 0; i < n; i++)
		advances[i] = advance_of(pages, i);
	qsort(advances, n, sizeof(*advances), compare_int64);
	return advances[n / 2];
}

/*
 * Pages that are too late follow a run ahead, and those that are too early precede one: in one
 * pause, or in many corrupt deltas. Two that have changed places have half of it on either side.
 */
static bool fall_is_made_up_for(struct dat_page *const *pages, size_t n, size_t after,
				uint64_t usual)
{
	const uint64_t fall = pages[after - 1]->last - pages[after]->start;
	uint64_t excess = 0;

	/* Beyond the first or the last page, it would not show. */
	if (after <= MAX_DISORDERED || n - after <= MAX_DISORDERED)
		return true;
	for (size_t i = after - MAX_DISORDERED; i <= after + MAX_DISORDERED; i++) {
		const uint64_t gap = pages[i]->start - MIN(pages[i]->start, pages[i - 1]->last);

		excess += MAX(advance_of(pages, i), usual) - usual;
		if (pages[i]->is_broken ||
		    MAX(MAX(gap, pages[i]->longest_pause), excess) >= fall / 2)
			return true;
	}
	return false;
}

/* Any other fall is the clock's own, and no page is to blame for it. */
static void undo_clock_steps(struct dat_page *const *pages, size_t n)
{
	g_autofree uint64_t *steps = g_new0(uint64_t, n);
	const uint64_t usual = usual_advance(pages, n);
	uint64_t sum = 0;

	for (size_t i = 1; i < n; i++)
		if (falls(pages[i - 1]->last, pages[i]->start) &&
		    !fall_is_made_up_for(pages, n, i, usual))
			steps[i] = pages[i - 1]->last - pages[i]->start;
	for (size_t i = 0; i < n; i++) {
		sum += steps[i];
		pages[i]->start += sum;
		pages[i]->last += sum;
	}
}

void page_times_judge(struct dat_page *pages, size_t n)
{
	if (n < 2)
		return;
	reject_absurd(pages, n);
	if (!any_falls(pages, n))
		return;

	g_autoptr(GPtrArray) sane = kept_pages(pages, n);

	undo_clock_steps((struct dat_page **)sane->pdata, sane->len);
	if (!any_falls(pages, n) || !reject_disordered((struct dat_page **)sane->pdata, sane->len))
		return;

	g_autoptr(GPtrArray) ordered = kept_pages(pages, n);

	reject_overlapping((struct dat_page **)ordered->pdata, ordered->len);
}
