// SPDX-License-Identifier: LGPL-2.1-or-later
#include "vm/host_pass.h"

#include <pthread.h>

#include "base/array.h"
#include "vm/coverage.h"
#include "vm/states.h"
#include "vm/steps.h"

/* Whether these were recorded changes what other events mean. */
#define DECISIVE_KINDS (KVM_KINDS | EVENT_BIT(EVENT_SWITCH) | WAKE_KINDS)
#define MET_SLOTS 64
#define MIN_TELLING_FRACTION 0.04

struct host_pass {
	struct dat_file *file;
	bool in_ticks;
	struct vm_host *host;
	uint32_t wanted_kinds;

	/* The survey. */
	pthread_mutex_t lock;
	GHashTable *tid_set; /* to whether it is a vCPU for certain, and not just by its name */
	GArray *tids;	     /* int32_t, as they turned up */
	uint32_t recorded;
	struct coverage *coverage;
	GHashTable *steps; /* by run, of which a merge has few, and reuses them */

	struct dat_merge *merge;
	struct dat_sorter *sorter;
	GArray *step_spans, *feeder;
	int64_t batch_end;
	size_t n_taken, n_expected; /* events in the batches so far, and in all */
	struct states *states;	    /* NULL until there is a thread */
	guint n_tids_added;
	bool passed_over_events, too_late;
};

static void survey_add_tid(struct host_pass *pass, int32_t tid, bool is_certain)
{
	pthread_mutex_lock(&pass->lock);
	if (tid > 0 &&
	    g_hash_table_insert(pass->tid_set, GINT_TO_POINTER(tid), GINT_TO_POINTER(is_certain)))
		g_array_append_val(pass->tids, tid);
	pthread_mutex_unlock(&pass->lock);
}

static bool enters_or_exits(const struct kvm_events *events, struct dat_span burst)
{
	for (const struct dat_event *event = burst.begin; event < burst.end; event++)
		if (EVENT_BIT(kvm_event_kind(events, event)) & KVM_KINDS)
			return true;
	return false;
}

static void survey_threads(struct host_pass *pass, struct steps *steps)
{
	const struct kvm_events *events = pass->host->events;
	int32_t met[MET_SLOTS] = {0};

	vector_for_each(step, &steps->list) {
		/* Without a branch on the kind: other steps count as pid 0, which is always met. */
		const int32_t tid = step->pid & -(int32_t)step_is_burst(events, step);
		int32_t *slot = &met[(uint32_t)tid % (MET_SLOTS - 1) + (tid != 0)];

		if (G_UNLIKELY(*slot != tid) && enters_or_exits(events, burst_events(step))) {
			*slot = tid;
			survey_add_tid(pass, tid, true);
		}
	}
}

static void survey(void *context, const struct dat_run *run)
{
	struct host_pass *pass = context;

	pthread_mutex_lock(&pass->lock);

	struct steps *steps = g_hash_table_lookup(pass->steps, run);
	const uint32_t needless =
		pass->recorded & EVENT_BIT(EVENT_WAKEUP) ? EVENT_BIT(EVENT_WAKING) : 0;
	const bool has_threads = pass->tids->len;

	if (!steps)
		g_hash_table_insert(pass->steps, (void *)run, steps = g_new0(struct steps, 1));
	pthread_mutex_unlock(&pass->lock);

	/* Most guests have KVM's formats and none of its events, so their steps are never needed.
	 */
	if (!has_threads)
		steps_put_off(steps, run, pass->host->events);
	if (has_threads || (steps->kinds & KVM_KINDS))
		steps_find(steps, run, pass->host->events, pass->wanted_kinds & ~needless);
	if (steps->kinds & KVM_KINDS)
		survey_threads(pass, steps);
	pthread_mutex_lock(&pass->lock);
	pass->recorded |= steps->kinds & pass->wanted_kinds;
	coverage_add(pass->coverage, run, steps->kinds & KVM_KINDS,
		     steps->kinds & EVENT_BIT(EVENT_SWITCH));
	pthread_mutex_unlock(&pass->lock);
}

/* Brings the state machine up to the survey. Nothing is decoding at this moment. */
static void catch_up(struct host_pass *pass)
{
	struct vm_host *host = pass->host;
	/* A thread's first KVM event is the first that matters, unless switches are read too. */
	const bool missed_switches = pass->n_tids_added < pass->tids->len && host->depth != VM_GAPS;

	if (pass->states)
		pass->too_late |=
			missed_switches || ((pass->recorded ^ host->recorded) & DECISIVE_KINDS);
	else
		pass->too_late |= missed_switches && pass->passed_over_events;
	host->recorded = pass->recorded;
	if (!pass->states)
		pass->states =
			states_new(host, pass->file->n_cpus, pass->in_ticks, pass->wanted_kinds);
	while (pass->n_tids_added < pass->tids->len)
		states_add_thread(pass->states,
				  g_array_index(pass->tids, int32_t, pass->n_tids_added++));
}

static struct dat_span steps_within(const struct host_pass *pass, struct dat_span span)
{
	const struct dat_run *run = span.begin->run;
	struct steps *steps = g_hash_table_lookup(pass->steps, run);

	if (!steps->are_found)
		steps_find(steps, run, pass->host->events, pass->wanted_kinds);

	struct dat_event *list = steps->list.at;

	/* The merge may have raised the block's first times since it was surveyed. */
	for (size_t i = 0; i < steps->list.n && list[i].ts < run->events->ts; i++)
		list[i].ts = run->events->ts;
	return steps->list.n ? dat_span_clip((struct dat_span){list, list + steps->list.n},
					     span.begin->ts, span.end[-1].ts)
			     : (struct dat_span){0};
}

static void slice_feed(void *context, G_GNUC_UNUSED size_t index, struct dat_batch slice,
		       G_GNUC_UNUSED size_t position)
{
	const struct host_pass *pass = context;

	states_feed(pass->states, slice, dat_merge_losses(pass->merge));
}

static void batch_take(void *context, const GArray *spans)
{
	struct host_pass *pass = context;

	pass->passed_over_events |= !pass->tids->len;
	if (pass->tids->len)
		catch_up(pass);
	if (!pass->states || pass->too_late)
		return;
	g_array_set_size(pass->step_spans, 0);
	pass->batch_end = INT64_MIN;
	pass->n_expected = MAX(dat_merge_expected_events(pass->merge), 1);
	array_for_each(const struct dat_span, span, spans) {
		const struct dat_span steps = steps_within(pass, *span);

		if (steps.begin != steps.end)
			g_array_append_val(pass->step_spans, steps);
		pass->n_taken += span->end - span->begin;
		pass->batch_end = MAX(pass->batch_end, span->end[-1].ts);
	}
}

/* Growing by doubling would copy each thread's intervals, and touch twice the memory. */
static void threads_expect(const struct host_pass *pass)
{
	const double fraction = (double)pass->n_taken / (double)pass->n_expected;

	if (fraction < MIN_TELLING_FRACTION || fraction >= 1)
		return;
	ptr_array_for_each(struct vm_thread, thread, pass->host->threads) {
		vector_expect(&thread->intervals, fraction);
		vector_expect(&thread->exits, fraction);
	}
}

static void batch_digest(void *context)
{
	struct host_pass *pass = context;

	if (!pass->states || pass->too_late)
		return;
	dat_sorter_sort(pass->sorter, pass->step_spans, pass->feeder);
	states_advance(pass->states, pass->batch_end, dat_merge_losses(pass->merge));
	threads_expect(pass);
}

static void host_reset(struct vm_host *host)
{
	g_ptr_array_set_size(host->threads, 0);
	interner_free(host->holders);
	interner_free(host->sites);
	host->holders = interner_new();
	host->sites = interner_new();
}

static void steps_free(void *steps)
{
	g_free(((struct steps *)steps)->list.at);
	g_free(steps);
}

/* A good guess spares the second pass; a wrong one changes nothing. */
static void guess_by_name(void *pass, int32_t tid, const char *name)
{
	if (strstr(name, "/KVM") || strstr(name, "vcpu"))
		survey_add_tid(pass, tid, false);
}

static void wrong_guesses_drop(const struct host_pass *pass)
{
	GPtrArray *threads = pass->host->threads;

	for (guint i = threads->len; i--;)
		if (!g_hash_table_lookup(
			    pass->tid_set,
			    GINT_TO_POINTER(((struct vm_thread *)threads->pdata[i])->tid)))
			g_ptr_array_remove_index(threads, i);
}

struct host_pass *host_pass_new(struct dat_file *file, struct dat_formats *formats,
				const struct dat_tasks *tasks, enum vm_depth depth, bool in_ticks)
{
	struct host_pass *pass = g_new0(struct host_pass, 1);
	struct vm_host *host = pass->host = g_new0(struct vm_host, 1);
	const struct dat_observer feeder = {.context = pass, .in_order = slice_feed};

	host->depth = depth;
	host->events = kvm_events_new(formats);
	host->threads = g_ptr_array_new_with_free_func((GDestroyNotify)vm_thread_free);
	host_reset(host);
	pass->file = file;
	pass->in_ticks = in_ticks;
	pass->wanted_kinds = depth == VM_GAPS ? KVM_KINDS : ~EVENT_BIT(EVENT_OTHER);
	if (depth == VM_STATES)
		pass->wanted_kinds &= ~kvm_mere_details();
	pthread_mutex_init(&pass->lock, NULL);
	pass->tid_set = g_hash_table_new(NULL, NULL);
	pass->tids = g_array_new(FALSE, FALSE, sizeof(int32_t));
	pass->coverage = coverage_new(file);
	pass->steps = g_hash_table_new_full(NULL, NULL, NULL, steps_free);
	pass->sorter = dat_sorter_new();
	pass->step_spans = g_array_new(FALSE, FALSE, sizeof(struct dat_span));
	pass->feeder = g_array_append_val(g_array_new(FALSE, FALSE, sizeof(feeder)), feeder);
	if (depth != VM_GAPS && (host->events->entry_id >= 0 || host->events->exit_id >= 0))
		dat_tasks_for_each_name(tasks, guess_by_name, pass);
	array_for_each(const struct dat_guest, guest, file->guests)
		for (uint32_t vcpu = 0; vcpu < guest->n_vcpus; vcpu++)
			survey_add_tid(pass, guest->host_tids[vcpu], true);
	return pass;
}

void host_pass_attach(struct host_pass *pass, struct dat_merge *merge)
{
	const struct kvm_events *events = pass->host->events;

	pass->merge = merge;
	pass->n_taken = 0;
	if (events->entry_id < 0 && events->exit_id < 0 && !pass->tids->len)
		return;
	dat_merge_add_observer(merge, &(struct dat_observer){.context = pass,
							     .inspect = survey,
							     .take = batch_take,
							     .digest = batch_digest});
}

struct vm_host *host_pass_finish(struct host_pass *pass, const struct dat_merge *merge)
{
	struct vm_host *host = pass->host;

	pass->passed_over_events = false;
	catch_up(pass);
	states_finish(g_steal_pointer(&pass->states), coverage_end(pass->coverage),
		      dat_merge_losses(merge));
	g_hash_table_remove_all(pass->steps);
	if (pass->too_late) {
		host_reset(host);
		pass->too_late = false;
		pass->n_tids_added = 0;
		return NULL;
	}
	wrong_guesses_drop(pass);
	coverage_apply(pass->coverage, host);
	coverage_free(pass->coverage);
	g_hash_table_unref(pass->steps);
	dat_sorter_free(pass->sorter);
	g_array_unref(pass->step_spans);
	g_array_unref(pass->feeder);
	g_array_unref(pass->tids);
	g_hash_table_unref(pass->tid_set);
	pthread_mutex_destroy(&pass->lock);
	g_free(pass);
	return host;
}
