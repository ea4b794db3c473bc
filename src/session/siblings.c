// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/siblings.h"

#include <stdatomic.h>

#include "base/array.h"
#include "base/parallel.h"

/* Memory grows with the guests that are worked on at once, so their events take no more than this.
 */
#define WAVE_BYTES (256 << 20)
#define USUAL_PACKING 8

struct wave {
	struct machine **guests;
	sibling_step step;
	void *context;
	const struct progress *progress;
	const GThread *caller;
	atomic_bool cancelled;
};

static uint64_t unpacked_size(const struct machine *machine)
{
	const struct dat_file *file = machine->file;

	return file->size * (file->compression == DAT_COMPRESSION_NONE ? 1 : USUAL_PACKING);
}

static int compare_sizes(const void *a, const void *b)
{
	return COMPARE(unpacked_size(*(struct machine *const *)b),
		       unpacked_size(*(struct machine *const *)a));
}

static bool relay(void *context, const struct machine *machine, double fraction)
{
	struct wave *wave = context;
	const struct progress *progress = wave->progress;

	if (progress && g_thread_self() == wave->caller &&
	    !progress->report(progress->context, machine, fraction))
		wave->cancelled = true;
	return !wave->cancelled;
}

static void guest_step(void *context, size_t index)
{
	struct wave *wave = context;

	if (relay(wave, wave->guests[index], 0))
		wave->step(wave->context, wave->guests[index], &(struct progress){relay, wave});
}

bool siblings_for_each(GPtrArray *guests, sibling_step step, void *context,
		       const struct progress *progress)
{
	struct wave wave = {
		.step = step, .context = context, .progress = progress, .caller = g_thread_self()};

	/* The caller takes the first, and cannot come to help another thread later. */
	g_ptr_array_sort(guests, compare_sizes);
	for (guint first = 0, end = 0; first < guests->len && !wave.cancelled; first = end) {
		uint64_t bytes = unpacked_size(guests->pdata[end++]);

		while (end < guests->len &&
		       (bytes += unpacked_size(guests->pdata[end])) <= WAVE_BYTES)
			end++;
		wave.guests = (struct machine **)guests->pdata + first;
		parallel_for(end - first, guest_step, NULL, &wave);
	}
	return !wave.cancelled;
}
