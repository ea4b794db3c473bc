// SPDX-License-Identifier: LGPL-2.1-or-later
#include "session/census.h"

#include <pthread.h>

struct census_taker {
	const struct session_options *options;
	struct machine *machine;
	pthread_mutex_t lock;
};

static void census_count_marks(struct census *census, struct dat_span span)
{
	for (const struct dat_event *event = span.begin; event < span.end; event++)
		if (event->id == DAT_EVENT_LOST) {
			census->n_events--;
			census->n_gaps++;
			census->n_uncounted_gaps += !event->size;
			census->n_lost += event->size;
		}
}

static void census_add(struct census *census, const struct dat_run *run,
		       const struct session_options *options)
{
	struct dat_span all = {run->events, run->events + run->n_events};
	const struct dat_span wanted = dat_span_clip(all, options->from, options->to);

	census->n_events += wanted.end - wanted.begin;
	census->n_all_events += run->n_events - MIN(run->n_marks, run->n_events);
	if (run->n_marks)
		census_count_marks(census, wanted);
	while (all.begin < all.end && all.begin->id == DAT_EVENT_LOST)
		all.begin++;
	if (all.begin == all.end)
		return;
	census->first_ts = MIN(census->first_ts, all.begin->ts);
	census->last_ts = MAX(census->last_ts, all.end[-1].ts);
}

static void inspect(void *context, const struct dat_run *run)
{
	struct census_taker *taker = context;

	dat_tasks_observe(taker->machine->tasks, run);
	pthread_mutex_lock(&taker->lock);
	census_add(&taker->machine->census, run, taker->options);
	pthread_mutex_unlock(&taker->lock);
}

struct census_taker *census_begin(const struct session *session, struct machine *machine,
				  struct dat_merge *merge)
{
	struct census_taker *taker = g_new0(struct census_taker, 1);

	taker->options = &session->options;
	taker->machine = machine;
	pthread_mutex_init(&taker->lock, NULL);
	machine->census = (struct census){.first_ts = INT64_MAX, .last_ts = INT64_MIN};
	machine_tasks(machine);
	dat_merge_add_observer(merge, &(struct dat_observer){.context = taker, .inspect = inspect});
	return taker;
}

void census_end(struct census_taker *taker, bool whole)
{
	taker->machine->census.complete = whole;
	pthread_mutex_destroy(&taker->lock);
	g_free(taker);
}

void census_outline(struct machine *guest)
{
	struct census *census = &guest->census;

	if (census->complete)
		return;
	*census = (struct census){.first_ts = INT64_MAX, .last_ts = INT64_MIN};
	for (int i = 0; i < guest->alignment.n_vcpus; i++) {
		const struct vcpu_alignment *vcpu = &guest->alignment.vcpus[i];

		if (!vcpu->n_events)
			continue;

		const int64_t first = clock_map_apply(&guest->clock, i, vcpu->first);
		const int64_t last = clock_map_apply(&guest->clock, i, vcpu->last);

		census->n_all_events += vcpu->n_events;
		census->first_ts = MIN(census->first_ts, first);
		census->last_ts = MAX(census->last_ts, MAX(first, last));
	}
}
